#include "graph/picture_axes.h"

#include <algorithm>

namespace tegula {
namespace {

std::optional<PictureAxes> axes_with(const Shape& shape, const Shape& channel_counts) {
  if (shape.size() != 3 && shape.size() != 4) return std::nullopt;
  const Shape full = shape.size() == 3 ? with_leading_one(shape) : shape;
  const auto has_channels = [&](int axis) {
    return std::ranges::count(channel_counts, full[axis]) > 0;
  };
  if (has_channels(3)) return {{Layout::kNhwc, full[0], full[1], full[2], full[3]}};
  if (has_channels(1)) return {{Layout::kNchw, full[0], full[2], full[3], full[1]}};
  return std::nullopt;
}

}  // namespace

std::optional<PictureAxes> picture_axes(const Shape& shape) { return axes_with(shape, {1, 3}); }

std::optional<PictureAxes> picture_axes_with_alpha(const Shape& shape) {
  const std::optional<PictureAxes> opaque = picture_axes(shape);
  return opaque ? opaque : axes_with(shape, {4});
}

}  // namespace tegula
