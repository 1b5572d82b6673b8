#pragma once

#include "backends/ethos/compile/lowering.h"
#include "ethos/cycles.h"

// Choosing how an operation goes through its outputs, by the cycle model.
namespace tegula::ethos {

/// Those rows of its output. The maps then start at the first rows that they need.
Operation rows_of(const Operation& op, Interval rows);

/// Those channels of its output, from a multiple of 16 on.
Operation channels_of(const Operation& op, Interval channels);

struct BlockLimits {
  int64_t rows = kLargestBlock.y;
  int64_t channels = kLargestBlock.c;
};

class BlockChooser {
 public:
  BlockChooser(const Chip& chip, const Task& task);

  /// Of the operation's weights and scales, before they are packed.
  int64_t estimated_bytes(const Operation& op) const;

  int64_t fetching_cycles(const Operation& op) const {
    return std::llround(static_cast<double>(estimated_bytes(op)) / system_.slow_bytes_per_cycle);
  }

  /// Gives the operation its best block and order of weights, for weights in that region.
  Operation with_block(Operation op, int weight_region, BlockLimits limits = {}) const;

  Cost cost(Operation op, int weight_region) const;

 private:
  const Chip& chip_;
  System system_;
  double bytes_per_weight_;
};

}  // namespace tegula::ethos
