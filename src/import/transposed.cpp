#include "import/transposed.h"

#include <algorithm>

#include "base/arithmetic.h"

namespace tegula::importing {

Phases::Phases(int64_t kernel, int64_t its_stride, int64_t its_outputs, int64_t its_skipped)
    : stride(its_stride), outputs(its_outputs), skipped(its_skipped) {
  constexpr int64_t kMostStride = 1024;
  if (stride < 1 || outputs < 1 || stride > kMostStride || skipped < 0) {
    refuse("it has a stride of {} and a margin of {} for {} outputs", stride, skipped, outputs);
  }
  taps = divide_up(kernel, stride);
}

WindowAxis Phases::window(int64_t inputs) const {
  return {.size = taps,
          .before = std::max<int64_t>(taps - 1 - skipped / stride, 0),
          .after = std::max<int64_t>(divide_up(skipped + outputs, stride) - inputs, 0)};
}

Value TransposedConvolution::taps(const Value& weights) const {
  const Shape& kernel = weights.shape;
  Value all = pad(weights, Shape(4, 0),
                  {0, y.taps * y.stride - kernel[1], x.taps * x.stride - kernel[2], 0});
  all = reshape(all, {groups, -1, y.taps, y.stride, x.taps, x.stride, kernel[3]});
  all = reshape(transpose(all, {0, 3, 5, 1, 2, 4, 6}), {-1, y.taps, x.taps, kernel[3]});
  return take(take(all, 1, {y.taps - 1, y.taps, -1}), 2, {x.taps - 1, x.taps, -1});
}

Value TransposedConvolution::by_phase(const Value& values) const {
  return reshape(tile(reshape(values, {groups, -1}), {1, phases()}), {-1});
}

Value TransposedConvolution::interleave(const Value& map) const {
  const Shape& size = map.shape;
  const int64_t channels = size[3] / phases();
  Value image =
      groups == 1
          ? transpose(reshape(map, {size[0] * size[1], size[2], y.stride, x.stride, -1}),
                      {0, 2, 1, 3, 4})
          : transpose(reshape(map, {size[0] * size[1], size[2], groups, y.stride, x.stride, -1}),
                      {0, 3, 1, 4, 2, 5});
  image = reshape(image, {size[0], size[1] * y.stride, size[2] * x.stride, channels});
  const auto wanted = [](const Phases& axis) {
    return Run{axis.skipped - std::min(axis.skipped / axis.stride, axis.taps - 1) * axis.stride,
               axis.outputs};
  };
  return take(image, {{0, size[0]}, wanted(y), wanted(x), {0, channels}});
}

}  // namespace tegula::importing
