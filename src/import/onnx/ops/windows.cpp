#include "import/onnx/ops/windows.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "base/text.h"

namespace tegula::onnx {

std::vector<WindowAxis> windows_of(const Operator& op, const Shape& input, const Shape& kernel) {
  constexpr int64_t kLargest = 1 << 24;
  const Shape sizes = spatial(input);
  const size_t count = sizes.size();
  if (kernel.size() != count) {
    refuse("a kernel of {} does not fit an input of shape {}", to_string(kernel), to_string(input));
  }
  const Shape strides = op.integers("strides", count, 1);
  const Shape dilations = op.integers("dilations", count, 1);
  const std::string mode = op.text("auto_pad", "NOTSET");
  const bool is_same = mode == "SAME_UPPER" || mode == "SAME_LOWER";
  if (!is_same && mode != "VALID" && mode != "NOTSET" && !mode.empty()) {
    refuse("its auto_pad '{}' is not known", printable(mode));
  }
  const Shape pads = mode == "VALID" ? Shape(2 * count) : op.integers("pads", 2 * count, 0);
  std::vector<WindowAxis> windows;
  for (size_t i = 0; i < count; ++i) {
    WindowAxis& axis = windows.emplace_back(
        WindowAxis{kernel[i], strides[i], dilations[i], pads[i], pads[count + i]});
    if (std::min({axis.size, axis.stride, axis.dilation, axis.before + 1, axis.after + 1}) < 1 ||
        std::max({axis.size, axis.stride, axis.dilation, axis.before, axis.after}) > kLargest) {
      refuse("its kernel, strides, dilations and pads must be between 1, or 0, and {}", kLargest);
    }
    if (!is_same) continue;
    const int64_t total =
        std::max<int64_t>(axis.span(divide_up(sizes[i], axis.stride)) - sizes[i], 0);
    axis.before = mode == "SAME_UPPER" ? total / 2 : total - total / 2;
    axis.after = total - axis.before;
  }
  return windows;
}

int64_t positions(const WindowAxis& window, int64_t size) {
  const int64_t room = window.before + size + window.after - window.span();
  if (room < 0)
    refuse("its window spans {} but the padded input only {}", window.span(), window.span() + room);
  return room / window.stride + 1;
}

Value unfold(const Value& value, int64_t axis, const WindowAxis& window, const Value& fill,
             int64_t new_axis) {
  const int64_t count = positions(window, value.shape[axis]);
  Shape before(value.rank());
  Shape after(value.rank());
  before[axis] = window.before;
  after[axis] = window.after;
  const Value padded = with_axis(pad(value, before, after, fill), new_axis);
  std::vector<Value> taps;
  for (int64_t tap = 0; tap < window.size; ++tap) {
    taps.push_back(take(padded, axis, {tap * window.dilation, count, window.stride}));
  }
  return concatenate(taps, new_axis);
}

Value spread(const Value& value, int64_t axis, int64_t step) {
  if (step == 1) return value;
  Shape after(value.rank() + 1);
  after[axis + 1] = step - 1;
  Shape shape = value.shape;
  shape[axis] *= step;
  const Value spaced = reshape(pad(with_axis(value, axis + 1), Shape(after.size()), after), shape);
  return take(spaced, axis, {0, shape[axis] - step + 1});
}

}  // namespace tegula::onnx
