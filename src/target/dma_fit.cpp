#include "target/dma_fit.h"

#include <algorithm>

namespace tegula {
namespace {

using Axis = ElementPattern::Axis;

// Holds the product of four sizes.
__extension__ using Wide = unsigned __int128;

constexpr uint32_t kWordBits = 8 * kWordBytes;

class Fit {
 public:
  Fit(const Target& target, Tile tile, uint32_t element_bits)
      : target_(target),
        kind_(target.kind(tile)),
        limits_(target.limits(tile)),
        bits_(element_bits) {}

  bool is_aligned(int64_t count) const {
    return static_cast<uint64_t>(count) * bits_ % kWordBits == 0;
  }

  bool length_fits(Wide count) const {
    return count * bits_ <= INT64_MAX && at_most(count, limits_.max_length);
  }

  bool axes_fit(const std::array<Axis, 4>& axes) const {
    const auto [d0, d1, d2, iteration] = axes;
    if (kind_ == TileKind::kShimPl || !is_aligned(d0.size)) return false;
    if (bits_ != kWordBits && d0.size > 1 && d0.stride != 1) return false;
    for (size_t i = 0; i < axes.size(); ++i) {
      const auto [size, stride] = axes[i];
      const bool step_counts = i == 0 ? bits_ <= kWordBits : size > 1;
      if (size == 0 || (!is_aligned(stride) && !(i == 0 && stride == 1)) ||
          (i < 3 && size > 1 && stride == 0) ||
          (step_counts && !at_most(stride, limits_.max_step()))) {
        return false;
      }
    }
    if (!is_linear(d0, d1, d2) &&
        (!at_most(d0.size, limits_.max_wrap()) || d1.size > limits_.max_wrap()))
      return false;
    const int64_t most_runs =
        iteration.stride == 0 ? target_.max_repeat_count + 1 : limits_.max_iterations();
    return iteration.size <= most_runs && length_fits(Wide(d0.size) * d1.size * d2.size);
  }

 private:
  bool at_most(Wide count, int64_t words) const { return count * bits_ / kWordBits <= Wide(words); }

  bool is_linear(Axis d0, Axis d1, Axis d2) const {
    if (d0.stride != 1) return false;
    if (d1.size == 1 && d2.size == 1 && d1.stride == 0 && d2.stride == 0) return true;
    return kind_ == TileKind::kShimNoc && (d1.size == 1 || d1.stride == d0.size) &&
           (d2.size == 1 || Wide(d2.stride) == Wide(d0.size) * d1.size);
  }

  const Target& target_;
  TileKind kind_;
  const TileLimits& limits_;
  uint32_t bits_;
};

// The axes of size 1 must already have been moved outermost.
bool is_dense(const std::array<Axis, 4>& axes) {
  Wide inside = 1;
  for (const Axis axis : axes) {
    if (axis.size > 1 && Wide(axis.stride) != inside) return false;
    inside *= axis.size;
  }
  return axes[0].size == 1 || axes[0].stride == 1;
}

}  // namespace

bool fits_one_descriptor(const Target& target, Tile tile, ElementPattern pattern) {
  const Fit fit(target, tile, pattern.element_bits);
  auto& axes = pattern.axes;
  if (pattern.element_bits == 0 || !fit.is_aligned(pattern.offset)) return false;
  Wide elements = 1;
  for (const Axis axis : axes) {
    if (std::min(axis.size, axis.stride) < 0 || std::max(axis.size, axis.stride) > UINT32_MAX)
      return false;
    elements *= axis.size;
  }
  const auto is_unit = [](Axis axis) { return axis.size == 1; };
  if (std::ranges::any_of(axes, is_unit) && pattern.length >= 0 &&
      Wide(pattern.length) == elements) {
    std::fill(std::remove_if(axes.begin(), axes.end(), is_unit), axes.end(), Axis{});
    if (is_dense(axes)) return fit.length_fits(elements);
  }
  return fit.axes_fit(axes);
}

}  // namespace tegula
