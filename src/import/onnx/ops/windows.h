#pragma once

#include "import/onnx/operator.h"

namespace tegula::onnx {

/// From the operator's strides, dilations and padding. `input` is [batch, channels, ...].
std::vector<WindowAxis> windows_of(const Operator& op, const Shape& input, const Shape& kernel);

/// How many positions the window has along an axis of that size.
int64_t positions(const WindowAxis& window, int64_t size);

/// The window's positions along `axis`, with its taps along a new axis after it.
Value unfold(const Value& value, int64_t axis, const WindowAxis& window, const Value& fill,
             int64_t new_axis = -1);

/// With `step - 1` zeros between neighbours along `axis`.
Value spread(const Value& value, int64_t axis, int64_t step);

/// As [batch, ..., channels].
inline Value with_channels_last(const Operand& operand) {
  return operand.arranged(Operand::channels_last(operand.rank())).stored();
}

inline Shape spatial(const Shape& shape) {
  if (shape.size() < 3) refuse("shape {} has no axis after the channels", to_string(shape));
  return {shape.begin() + 2, shape.end()};
}

}  // namespace tegula::onnx
