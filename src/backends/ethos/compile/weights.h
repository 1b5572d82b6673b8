#pragma once

#include "backends/ethos/compile/lowering.h"

namespace tegula::ethos {

/// The scales and then the weights of each core, as one run of bytes that a copy can fetch.
struct PackedFilters {
  std::vector<uint8_t> bytes;
  std::array<Interval, 2> scales, weights;
};

/// For an operation that makes the channels from `first` on, in the order of its block.
PackedFilters pack_filters(const Chip& chip, const Operation& op, const Filters& filters,
                           int64_t first);

/// About what a weight takes once it is compressed.
double bytes_per_weight(const Filters& filters);

}  // namespace tegula::ethos
