// MediaPipe's pool that notes where each maximum lay in its window, and the unpooling that puts
// values back there.

#include "import/indexing.h"
#include "import/tflite/ops/products.h"
#include "import/tflite/ops/table.h"

namespace tegula::tflite {
namespace {

Window window_in(const Shape& fields) { return {{fields[4], fields[2]}, {fields[3], fields[1]}}; }

// A place is a float, a little above its whole number.
void lower_pool_with_places(const Operator& op) {
  const Shape fields = op.custom_fields(6);
  const Value x = op.input();
  if (!x.is_float()) refuse("it has no quantized form");
  const Window window = padded(window_in(fields), padding_in_struct(fields[0]), x);
  const Value maxima =
      apply(Pool{Pool::Kind::kMax, window, clamp_for(static_cast<file::Activation>(fields[5]), x)},
            {x}, x);
  const Value whole = pad(x, {0, window.y.before, window.x.before, 0},
                          {0, window.y.after, window.x.after, 0}, number(x, -INFINITY));
  std::vector<Value> taps;
  for (int64_t tap = 0; tap < window.taps(); ++tap) {
    taps.push_back(take(whole, {{0, x.shape[0]},
                                {tap / window.x.size, maxima.shape[1], window.y.stride},
                                {tap % window.x.size, maxima.shape[2], window.x.stride},
                                {0, x.shape[3]}}));
  }
  const Value places =
      apply(TopK{.axis = 0, .only_compares = true}, {stack(taps, 0)}, kind(DType::kInt32));
  op.produce_all({maxima, cast(without_axis(places, 0), x) + number(x, 0.1F)});
}

void lower_unpooling(const Operator& op) {
  const auto [y, x] = window_in(op.custom_fields(5));
  const Value values = op.input();
  values.expect_rank(4);
  if (y.stride != y.size || x.stride != x.size)
    refuse("its strides must be the size of its window");
  const Shape& in = values.shape;
  const Shape spread = {in[0], in[1], 1, in[2], 1, in[3]};
  const Value places = reshape(unary(Unary::Kind::kFloor, op.input(1)), spread);
  const Value is_there =
      binary(Binary::Kind::kEqual, places, counting(DType::kFloat32, {y.size, 1, x.size, 1}));
  op.produce(reshape(select(is_there, reshape(values, spread), number(values, 0)),
                     {in[0], in[1] * y.size, in[2] * x.size, in[3]}));
}

}  // namespace

Lowerings unpooling_lowerings() {
  return {{"MaxPoolingWithArgmax2D", lower_pool_with_places}, {"MaxUnpooling2D", lower_unpooling}};
}

}  // namespace tegula::tflite
