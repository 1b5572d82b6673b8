#include "kernels/copy.h"

#include <cstring>

namespace tegula::kernels {
namespace {

template <size_t kBytes>
void copy_elements(CopyAxis axis, const uint8_t* source, uint8_t* target) {
#pragma GCC unroll 4
  for (int64_t i = 0; i < axis.count; ++i) {
    std::memmove(target + i * axis.target_step, source + i * axis.source_step, kBytes);
  }
}

bool is_run(CopyAxis axis, int64_t bytes) {
  return axis.count == bytes && axis.source_step == 1 && axis.target_step == 1;
}

}  // namespace

std::vector<CopyAxis> merge_axes(std::span<const CopyAxis> axes) {
  std::vector<CopyAxis> merged;
  for (const CopyAxis& axis : axes) {
    if (axis.count == 1) continue;
    if (!merged.empty() && merged.back().source_step == axis.count * axis.source_step &&
        merged.back().target_step == axis.count * axis.target_step) {
      merged.back() = {merged.back().count * axis.count, axis.source_step, axis.target_step};
    } else {
      merged.push_back(axis);
    }
  }
  if (merged.empty()) merged.push_back({1, 1, 1});
  return merged;
}

void strided_copy(std::span<const CopyAxis> axes, const uint8_t* source, uint8_t* target) {
  const auto [count, source_step, target_step] = axes.front();
  if (axes.size() == 2) {
    if (is_run(axes[1], 2)) return copy_elements<2>(axes[0], source, target);
    if (is_run(axes[1], 4)) return copy_elements<4>(axes[0], source, target);
  }
  if (axes.size() > 1) {
    for (int64_t i = 0; i < count; ++i) {
      strided_copy(axes.subspan(1), source + i * source_step, target + i * target_step);
    }
  } else if (source_step == 1 && target_step == 1) {
    std::memmove(target, source, count);
  } else {
    copy_elements<1>(axes[0], source, target);
  }
}

}  // namespace tegula::kernels
