#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace tegula::kernels {

/// One loop of a strided copy, with steps in bytes.
struct CopyAxis {
  int64_t count;
  int64_t source_step;
  int64_t target_step;
};

/// The same copy in the fewest loops, and at least one. Axes are outermost first.
std::vector<CopyAxis> merge_axes(std::span<const CopyAxis> axes);

/// Copies bytes in loop order. A run that is contiguous on both sides may overlap its target.
void strided_copy(std::span<const CopyAxis> axes, const uint8_t* source, uint8_t* target);

}  // namespace tegula::kernels
