#pragma once

#include "import/movement.h"

namespace tegula::importing {

/// Along one axis of a transposed convolution, output `stride * i + phase` is an ordinary
/// convolution at i with every `stride`th tap, backward.
struct Phases {
  int64_t stride, taps, outputs;
  int64_t skipped;  ///< Outputs that are cut off before the first.

  Phases(int64_t kernel, int64_t its_stride, int64_t its_outputs, int64_t its_skipped);
  WindowAxis window(int64_t inputs) const;
};

/// The phases become output channels of an ordinary convolution, so no tap falls on an inserted
/// zero.
struct TransposedConvolution {
  Phases y, x;
  int64_t groups = 1;

  int64_t phases() const { return y.stride * x.stride; }
  Window window(const Value& input) const {
    return {y.window(input.size(1)), x.window(input.size(2))};
  }

  /// That convolution's weights, from [out, y, x, in / groups].
  Value taps(const Value& weights) const;
  /// Its bias or scales, from one value per output channel.
  Value by_phase(const Value& values) const;
  /// The output, from that convolution's.
  Value interleave(const Value& map) const;
};

}  // namespace tegula::importing
