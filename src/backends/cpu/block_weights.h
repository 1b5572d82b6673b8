#pragma once

#include "backends/cpu/site.h"

namespace tegula::cpu {

/// The constants of a `BlockProduct` or of `BlockRows`, in panels. Both have the same form, so that
/// tied weights are held once.
class PackedBlocks {
 public:
  PackedBlocks(const BlockFormat& format, const Site& site);

  int64_t panels() const { return panels_; }
  int64_t depth() const { return first_.blocks * first_.block; }
  kernels::WeightPanel panel(int64_t index) const;
  void decode_row(int64_t row, float* out) const;

 private:
  int64_t panels_;
  kernels::WeightPanel first_;
};

}  // namespace tegula::cpu
