#include "io/layout.h"

namespace tegula {
namespace {

bool is_channel_count(int64_t size) { return size == 1 || size == 3; }

}  // namespace

std::optional<PictureAxes> picture_axes(const Shape& shape) {
  if (shape.size() != 3 && shape.size() != 4) return std::nullopt;
  const Shape full = shape.size() == 3 ? with_leading_one(shape) : shape;
  if (is_channel_count(full[3])) return {{Layout::kNhwc, full[0], full[1], full[2], full[3]}};
  if (is_channel_count(full[1])) return {{Layout::kNchw, full[0], full[2], full[3], full[1]}};
  return std::nullopt;
}

Shape in_other_layout(const Shape& values, Layout from) {
  if (from == Layout::kNchw) return {values[0], values[2], values[3], values[1]};
  return {values[0], values[3], values[1], values[2]};
}

}  // namespace tegula
