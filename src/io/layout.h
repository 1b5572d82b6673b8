#pragma once

#include <optional>

#include "base/shape.h"

namespace tegula {

enum class Layout : uint8_t { kNhwc, kNchw };

/// The axes of a tensor that holds pictures.
struct PictureAxes {
  Layout layout = Layout::kNhwc;
  int64_t batch = 1;
  int64_t height = 0;
  int64_t width = 0;
  int64_t channels = 0;
};

/// A model does not say which axis has the channels. It is taken to be the one of size 1 or 3, and
/// the last where both could be.
std::optional<PictureAxes> picture_axes(const Shape& shape);

/// One value per axis of a rank-4 tensor in layout `from`, put in the other layout's order.
Shape in_other_layout(const Shape& values, Layout from);

}  // namespace tegula
