#include "backends/opencl/choices/choice.h"

#include <algorithm>

#include "backends/opencl/choices/tilings.h"
#include "base/text.h"

namespace tegula::opencl {
namespace {

constexpr std::array<std::string_view, 7> kMultiplicationNames = {
    "floats", "pairs", "khronos-dot", "arm-dot", "qualcomm-dot", "nvidia-dot", "vnni-dot"};
constexpr std::string_view kFixedSizes = "fixed-sizes";

}  // namespace

std::span<const Tiling> all_tilings() { return tilings::kAll; }

std::string_view name_of(Multiplication multiplication) {
  return kMultiplicationNames[static_cast<size_t>(multiplication)];
}

std::string Tiling::name() const {
  if (family == Family::kRows) return fmt::format("team-of-{}", across);
  const bool is_product = family == Family::kProduct;
  return fmt::format("{}-{}x{}-by-{}{}{}{}", is_product ? "product" : "depthwise", rows, columns,
                     is_product ? fmt::format("{}x", down) : "", across,
                     slices > 1 ? fmt::format("x{}", slices) : "",
                     memory == Memory::kLocal    ? "-local"
                     : memory == Memory::kImages ? "-images"
                                                 : "");
}

bool Tiling::fits(const Limits& limits) const {
  if (memory == Memory::kImages) return limits.image_texels > 0;
  if (memory != Memory::kLocal && slices == 1 && family != Family::kRows) return true;
  // An upper bound on the words of local memory.
  const int64_t words = memory == Memory::kLocal ? 2 * kStagedWords * (band() + panel() + 4)
                                                 : 5 * rows * columns * group_items();
  return group_items() == 1 ||
         (group_items() <= limits.group_items && 4 * words <= limits.local_bytes);
}

std::string Choice::name(const Problem& problem) const {
  std::vector<std::string> parts = {tiling.name()};
  if (problem.family == Family::kProduct && !problem.is_float)
    parts.emplace_back(name_of(multiplication));
  if (has_fixed_sizes) parts.emplace_back(kFixedSizes);
  return join(parts, ",");
}

Status Choice::adopt(std::string_view names, const Limits& limits) {
  for (const std::string& part : split(names, ',')) {
    const auto* const way = std::ranges::find(kMultiplicationNames, part);
    if (way != kMultiplicationNames.end()) {
      multiplication = static_cast<Multiplication>(way - kMultiplicationNames.begin());
    } else if (part == kFixedSizes) {
      has_fixed_sizes = true;
    } else if (const auto* const named = std::ranges::find(tilings::kAll, part, &Tiling::name);
               named != tilings::kAll.end()) {
      if (named->family == tiling.family && named->fits(limits)) tiling = *named;
    } else if (!part.empty()) {
      std::vector<std::string> known(kMultiplicationNames.begin(), kMultiplicationNames.end());
      known.emplace_back(kFixedSizes);
      for (const Tiling& each : tilings::kAll) known.push_back(each.name());
      return fail(Cause::kWrongDevice, "'{}' is none of {}", printable(part), join(known, ", "));
    }
  }
  return {};
}

}  // namespace tegula::opencl
