#pragma once

#include <array>

#include "target/target.h"

namespace tegula {

/// A transfer as MLIR-AIE describes one, counted in elements.
struct ElementPattern {
  struct Axis {
    int64_t size = 1;
    int64_t stride = 0;
  };
  uint32_t element_bits = 0;
  int64_t offset = 0;
  int64_t length = 0;
  std::array<Axis, 4> axes;  ///< D0, D1, D2, then the iteration.
};

/// Gives the same answer as MLIR-AIE, quirks included. tegula's own descriptors are checked by
/// `isa::verify`.
bool fits_one_descriptor(const Target& target, Tile tile, ElementPattern pattern);

}  // namespace tegula
