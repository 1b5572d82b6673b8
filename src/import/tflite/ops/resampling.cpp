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

// How one axis's outputs map to its inputs.
struct Mapping {
  int64_t inputs, outputs;
  bool aligns_corners, centres_pixels;

  template <typename Options>
  Mapping(const Operator& op, const Options& options, int64_t axis)
      : inputs(op.input().size(axis)),
        outputs(op.integers(1, "size", 2)[axis - 1]),
        aligns_corners(options.aligns_corners()),
        centres_pixels(options.centres_pixels()) {
    op.input().expect_rank(4);
    if (inputs < 1) refuse("it reads a tensor of shape {}", to_string(op.input().shape));
    if (outputs < 1 || outputs > kMostResizedLength) {
      refuse("its size {} is not between 1 and {}", outputs, kMostResizedLength);
    }
  }

  int64_t trim() const { return aligns_corners && outputs > 1 ? 1 : 0; }
  float step() const {
    return static_cast<float>(inputs - trim()) / static_cast<float>(outputs - trim());
  }
  int32_t inside(int64_t index) const {
    return static_cast<int32_t>(std::clamp<int64_t>(index, 0, inputs - 1));
  }

  Resize::Sample float_sample(int64_t output) const {
    const auto index = static_cast<float>(output);
    const float at = centres_pixels ? (index + 0.5F) * step() - 0.5F : index * step();
    const int32_t first = inside(static_cast<int64_t>(std::floor(at)));
    return {first, inside(static_cast<int64_t>(std::ceil(at))), at - static_cast<float>(first)};
  }

  Resize::Sample fixed_sample(int64_t output) const {
    const int64_t fixed_step =
        (1024 * (inputs - trim()) + (outputs - trim()) / 2) / (outputs - trim());
    const int64_t at = output * fixed_step + (centres_pixels ? fixed_step / 2 - 512 : 0);
    const int32_t first = inside(at / 1024);
    const int32_t second = inside((at + 1023) / 1024);
    return {first, second, first == second ? 0 : static_cast<float>(at - int64_t{1024} * first)};
  }

  int64_t nearest(int64_t output) const {
    const float at = (static_cast<float>(output) + (centres_pixels ? 0.5F : 0)) * step();
    return inside(static_cast<int64_t>(aligns_corners ? std::round(at) : std::floor(at)));
  }
};

void lower_resize_bilinear(const Operator& op) {
  using enum Resize::Arithmetic;
  const Value input = op.input();
  Resize resize{input.is_float() ? kFloat : input.is_unsigned ? kFloatUnsigned : kFixed};
  for (const int64_t axis : {1, 2}) {
    const Mapping mapping(op, op.options<file::BilinearOptions>(), axis);
    for (int64_t i = 0; i < mapping.outputs; ++i) {
      (axis == 1 ? resize.rows : resize.columns)
          .push_back(resize.arithmetic == kFixed ? mapping.fixed_sample(i)
                                                 : mapping.float_sample(i));
    }
  }
  op.produce(apply(std::move(resize), {input}, op.output()));
}

void lower_resize_nearest(const Operator& op) {
  Value value = op.input();
  for (const int64_t axis : {2, 1}) {
    const Mapping mapping(op, op.options<file::NearestOptions>(), axis);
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
