#include <algorithm>

#include "import/tflite/ops/products.h"

// Pools and resizes.
namespace tegula::tflite {
namespace {

Value pool(const Operator& op, const Value& input, Pool::Kind kind, Clamp clamp) {
  const auto& options = op.options<file::PoolOptions>();
  const Window window =
      padded({{options.size_y(), options.stride_y()}, {options.size_x(), options.stride_x()}},
             options.padding(), input);
  return apply(Pool{kind, window, clamp}, {input}, op.output());
}

Clamp clamp_of(const Operator& op) {
  return clamp_for(op.options<file::PoolOptions>().activation(), op.output());
}

void lower_average_pool(const Operator& op) {
  const Value input = op.input();
  op.produce(pool(op, input, input.is_unsigned ? Pool::Kind::kAverageTiesUp : Pool::Kind::kAverage,
                  clamp_of(op)));
}

void lower_max_pool(const Operator& op) {
  op.produce(pool(op, op.input(), Pool::Kind::kMax, clamp_of(op)));
}

void lower_l2_pool(const Operator& op) {
  const Value x = op.input();
  op.produce(unary(Unary::Kind::kSqrt, pool(op, x * x, Pool::Kind::kAverage, {}), clamp_of(op)));
}

template <typename Options>
Mapping mapping_of(const Operator& op, int64_t axis) {
  const auto& options = op.options<Options>();
  const Mapping mapping{op.input().size(axis), op.integers(1, "size", 2)[axis - 1],
                        options.aligns_corners(), options.centres_pixels()};
  op.input().expect_rank(4);
  if (mapping.inputs < 1) refuse("it reads a tensor of shape {}", to_string(op.input().shape));
  if (mapping.outputs < 1 || mapping.outputs > kMostResizedLength)
    refuse("its size {} is not between 1 and {}", mapping.outputs, kMostResizedLength);
  return mapping;
}

void lower_resize_bilinear(const Operator& op) {
  using enum Resize::Arithmetic;
  const Value input = op.input();
  Resize resize{input.is_float() ? kFloat : input.is_unsigned ? kFloatUnsigned : kFixed};
  resize.rows = mapping_of<file::BilinearOptions>(op, 1).samples(resize.arithmetic);
  resize.columns = mapping_of<file::BilinearOptions>(op, 2).samples(resize.arithmetic);
  op.produce(apply(std::move(resize), {input}, op.output()));
}

void lower_resize_nearest(const Operator& op) {
  Value value = op.input();
  for (const int64_t axis : {2, 1}) {
    const Mapping mapping = mapping_of<file::NearestOptions>(op, axis);
    Shape indices;
    for (int64_t i = 0; i < mapping.outputs; ++i) indices.push_back(mapping.nearest(i));
    value = gather(value, integer_list(indices), axis);
  }
  op.produce(value);
}

}  // namespace

Lowerings resampling_lowerings() {
  return {
      {"AVERAGE_POOL_2D", lower_average_pool},
      {"L2_POOL_2D", lower_l2_pool},
      {"MAX_POOL_2D", lower_max_pool},
      {"RESIZE_BILINEAR", lower_resize_bilinear},
      {"RESIZE_NEAREST_NEIGHBOR", lower_resize_nearest},
  };
}

}  // namespace tegula::tflite
