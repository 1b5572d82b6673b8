#pragma once

#include "import/movement.h"

namespace tegula::importing {

/// Along one axis of a transposed convolution, output `stride * i + phase` is an ordinary
/// convolution at i with every `stride`th tap, backward.
struct Phases {
  int64_t stride, taps, outputs;
  int64_t skipped;  ///< Outputs that are cut off before the first.
  int64_t kernel;
  int64_t dilation =
      1;  ///< Only every so many of the kernel's taps are weights, and the rest zeros.

  Phases(int64_t its_kernel, int64_t its_stride, int64_t its_outputs, int64_t its_skipped);
  WindowAxis window(int64_t inputs) const;
};

/// The phases become output channels of an ordinary convolution, so no tap falls on an inserted
/// zero.
struct TransposedConvolution {
  Phases y, x;
  int64_t groups = 1;

  int64_t phases() const { return y.stride * x.stride; }

  /// Makes an ordinary convolution whose output channels are those of that many phases.
  using Convolve = std::function<Value(const Value& input, const Value& taps, const Window& window,
                                       int64_t phases)>;

  /// The weights are [out, y, x, in / groups].
  Value compute(const Value& input, const Value& weights, const Convolve& convolve) const;
  /// The bias or scales of such a convolution, from one value per output channel.
  Value by_phase(const Value& values, int64_t count) const;
};

}  // namespace tegula::importing
