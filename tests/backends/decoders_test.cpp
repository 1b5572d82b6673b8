#include <gtest/gtest.h>

#include "backends/registry/registry.h"
#include "base/file.h"
#include "compiler/source.h"
#include "io/npy.h"
#include "kernels/kernels.h"
#include "runtime/context.h"
#include "support/harness.h"

namespace tegula::testing {
namespace {

using importing::must;

Bytes decoder_file(const std::string& name) {
  return must(read_file(source_path("tests/data/decoders/" + name)));
}

// Of the first row of tokens, given so many at a time to a cache in place.
std::vector<uint8_t> logits_in_chunks(const std::string& backend, int64_t chunk, int threads) {
  const NpyArray array = must(NpyArray::parse(decoder_file("tokens.npy")));
  const int64_t count = array.shape()[1];
  std::optional<KeptSource> source;
  const CompileRequest request{.backends = must(backends_named(backend)),
                               .ties = {"present.*=past_key_values.*"}};
  EXPECT_FALSE(package_from(decoder_file("blocks.onnx"), request, &source));
  const ShapeSet shapes = {{"", {1, chunk}}, {"", {1, count + chunk}}};
  const auto model = must(Model::load(must(source->compile_with_cache(shapes, count, {}))));
  const auto context = must(Context::create(model, {threads}));
  // The tokens, the mask, the length, and then the caches, which start as zeros.
  const std::span inputs = must(context->ports(PortKind::kInput));
  for (size_t i = 3; i < inputs.size(); ++i)
    must(inputs[i].write(std::vector<uint8_t>(model->tensor(PortKind::kInput, i).bytes())));
  const int64_t bytes = model->tensor(PortKind::kOutput, 0).bytes();
  std::vector<uint8_t> logits(count / chunk * bytes);
  for (int64_t length = 0; length < count; length += chunk) {
    must(inputs[0].write(array.bytes_if(DType::kInt64)->subspan(8 * length, 8 * chunk)));
    must(inputs[1].write(Bytes(Shape(count + chunk, 1)).span()));
    must(inputs[2].write(Bytes(Shape{length}).span()));
    must(context->run());
    const TensorPort* output = must(context->port(PortKind::kOutput, 0));
    must(output->read(std::span(logits).subspan(length / chunk * bytes, bytes)));
  }
  return logits;
}

// NumPy computed the golden, from the manual's definition.
TEST(Cpu, GivesTheDefinedBitsOfADecoder) {
  const NpyArray golden = NpyArray::parse(decoder_file("blocks_exact.npy")).value();
  const ByteSpan bytes = golden.bytes_if(DType::kFloat32).value();
  const std::vector expected(bytes.begin(), bytes.end());
  EXPECT_TRUE(logits_in_chunks("reference", 35, 1) == expected);
  for (const kernels::KernelSet& set : kernels::available_kernels()) {
    const ForcedKernels forced(set.name);
    for (const auto& [chunk, threads] : {std::pair{1, 1}, {7, 2}, {70, 3}})
      EXPECT_TRUE(logits_in_chunks("cpu", chunk, threads) == expected) << set.name << ' ' << chunk;
  }
}

}  // namespace
}  // namespace tegula::testing
