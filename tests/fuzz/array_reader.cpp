// .npy arrays, as the inputs of models.
#include "fuzz/readers.h"
#include "io/input.h"
#include "io/npy.h"

namespace tegula::testing {
namespace {

constexpr int kTypeCount = static_cast<int>(DType::kBool) + 1;

Buffers npy_seeds() {
  Buffers seeds;
  for (int type = 0; type < kTypeCount; ++type) {
    for (const Shape& shape : {Shape{}, {5}, {4, 5, 3}, {1, 3, 4, 5}, {2, 4, 5, 1}}) {
      const auto own = static_cast<DType>(type);
      seeds.push_back(to_npy(own, shape, random_input({own, shape}, type)));
    }
  }
  return seeds;
}

// Each array is given to an input that it nearly fits, or nothing but its header would be read.
Status read_npy(ByteSpan file) {
  const Bytes bytes = copy_of(file);
  TG_ASSIGN(const NpyArray array, NpyArray::parse(bytes));
  uint64_t choices = hash_bytes(file);
  const auto below = [&](int count) { return std::exchange(choices, choices / count) % count; };
  InputSpec spec{static_cast<DType>(below(kTypeCount)), array.shape()};
  InputOptions options{.meaning = static_cast<Meaning>(below(3))};
  if (below(2) == 0 && spec.type <= DType::kInt16) spec.scale = 0.5;
  if (below(4) == 0) spec.shape = with_leading_one(spec.shape);
  if (below(4) == 0 && spec.shape.size() == 4) {
    options.layout = static_cast<Layout>(below(2));
    spec.shape = in_other_layout(spec.shape, *options.layout);
  }
  if (!check_shape(spec.shape)) spec.shape = {1};
  return read_input(bytes, spec, options).map([](const Input& /*input*/) {});
}

}  // namespace

Reader npy_reader() { return {"npy", true, npy_seeds, read_npy}; }

}  // namespace tegula::testing
