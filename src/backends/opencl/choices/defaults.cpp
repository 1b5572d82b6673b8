// The kernels of a device that has not been tuned. docs/opencl.md says where each design's come
// from.
#include "backends/opencl/choices/tilings.h"

namespace tegula::opencl::tilings {
namespace {

// A tiling is taken if it gives each compute unit that many work items.
struct Rung {
  Tiling tiling;
  int64_t items_per_unit = 0;
};

// Each goes from the most work for an item to the least.
constexpr Rung kMaliLadder[] = {{kMedium, 256}, {kPlainProduct, 128}, {kSmall}};
constexpr Rung kAdrenoLadder[] = {{kLargeImages, 192}, {kSmallImages}, {kSmall}};
constexpr Rung kIntelLadder[] = {{kStaged64x64, 64}, {kStaged64x32, 32}, {kLarge, 32}, {kSmall}};
constexpr Rung kNvidiaLadder[] = {
    {kStaged128x64, 256}, {kStaged64x64, 256}, {kStaged64x32, 256}, {kStaged32x32, 256}, {kSmall}};
constexpr Rung kOtherLadder[] = {{kStaged64x32, 128}, {kLarge, 128}, {kSmall}};

std::span<const Rung> ladder_of(Design design) {
  switch (design) {
    case Design::kMali:
      return kMaliLadder;
    case Design::kAdreno:
      return kAdrenoLadder;
    case Design::kIntel:
      return kIntelLadder;
    case Design::kNvidia:
      return kNvidiaLadder;
    case Design::kProcessor:
    case Design::kOtherGpu:
      break;
  }
  return kOtherLadder;
}

Tiling for_product(const Problem& problem, const Limits& limits) {
  if (problem.columns <= 4 && (limits.is_processor() || problem.repeats > 1)) return kPlainProduct;
  if (limits.is_processor())
    return problem.is_float || limits.dot_product == Multiplication::kVnni ? kProcessorTall
                                                                           : kProcessorInt8;
  // Few long sums are shared out along their depth.
  const int64_t items = problem.repeats * problem.rows * divide_up(problem.columns, 4);
  if (items < 256 * limits.units && problem.depth >= (problem.is_float ? 128 : 512)) {
    const Tiling sliced = problem.rows < 4 ? kOneRow : kFewRows;
    if (sliced.fits(limits)) return sliced;
  }
  for (const auto& [tiling, items_per_unit] : ladder_of(limits.design)) {
    const int64_t padded =
        round_up(problem.rows, tiling.band()) * round_up(problem.columns, tiling.panel());
    const bool wastes_little = 2 * padded <= 3 * problem.rows * problem.columns;
    const bool is_enough = problem.repeats * padded / (int64_t{tiling.rows} * tiling.columns) >=
                           items_per_unit * limits.units;
    if (tiling.fits(limits) && wastes_little && is_enough) return tiling;
  }
  return problem.columns <= 8 ? kPlainProduct : kSmall;
}

Tiling for_depthwise(const Problem& problem, const Limits& limits) {
  if (limits.is_processor())
    return limits.dot_product == Multiplication::kVnni ? kProcessorChannels : kProcessorPixels;
  if (limits.design == Design::kAdreno && kPixelsFromImages.fits(limits)) return kPixelsFromImages;
  const int64_t items_per_unit = problem.rows * problem.columns / 4 / limits.units;
  return items_per_unit >= 4096 ? kFourPixels : items_per_unit >= 1024 ? kTwoPixels : kOnePixel;
}

Tiling for_rows(const Problem& problem, const Limits& limits) {
  if (limits.is_processor()) return kAlone;
  const bool is_desktop = limits.design != Design::kMali && limits.design != Design::kAdreno;
  if (problem.columns >= 1024 && is_desktop && kLargeTeam.fits(limits)) return kLargeTeam;
  if (problem.columns >= 64 && kMediumTeam.fits(limits)) return kMediumTeam;
  return problem.columns >= 16 && kSmallTeam.fits(limits) ? kSmallTeam : kAlone;
}

}  // namespace
}  // namespace tegula::opencl::tilings

namespace tegula::opencl {

Tiling default_tiling(const Problem& problem, const Limits& limits) {
  using namespace tilings;
  return problem.family == kProduct     ? for_product(problem, limits)
         : problem.family == kDepthwise ? for_depthwise(problem, limits)
                                        : for_rows(problem, limits);
}

Tiling plainest_tiling(Family family) {
  using namespace tilings;
  return family == kProduct ? kPlainProduct : family == kDepthwise ? kOnePixel : kAlone;
}

}  // namespace tegula::opencl
