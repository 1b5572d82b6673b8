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

/// The same, or else with 4 channels: for a tensor that is known to be given pixels.
std::optional<PictureAxes> picture_axes_with_alpha(const Shape& shape);

}  // namespace tegula
