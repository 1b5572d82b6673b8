#pragma once

#include <array>
#include <optional>
#include <variant>
#include <vector>

#include "base/shape.h"

// The operations that backends implement. Importers lower every source operator to these.
// Zero points are read from the tensors; everything else that decides a result is in the primitive.
namespace tegula {

/// The real number `fraction * 2^(exponent - 31)`, as `tg_rescale` applies it.
struct Multiplier {
  int32_t fraction = 0;
  int32_t exponent = 0;
};

/// The output range, narrowed by any fused activation.
struct Clamp {
  int32_t low = -128;
  int32_t high = 127;
};

struct WindowAxis {
  int64_t size = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t before = 0;  ///< Padding.
  int64_t after = 0;

  /// Input positions from the first tap of the first output to the last tap of the last.
  int64_t span(int64_t outputs = 1) const {
    return (outputs - 1) * stride + (size - 1) * dilation + 1;
  }
  /// Where an output's tap falls, which may be outside the input.
  int64_t position(int64_t output, int64_t tap = 0) const {
    return output * stride + tap * dilation - before;
  }
  bool is_identity() const { return size == 1 && stride == 1 && before == 0 && after == 0; }
};

struct Window {
  WindowAxis y;
  WindowAxis x;

  int64_t taps() const { return y.size * x.size; }
  bool is_pointwise() const { return y.is_identity() && x.is_identity(); }
};

/// Inputs: NHWC data, constant weights [out, y, x, in / groups], constant int32 bias [out].
/// Padding reads as the data's zero point.
struct Convolution {
  Window window;
  int64_t groups = 1;
  std::vector<Multiplier> multipliers;  ///< One per output channel.
  Clamp clamp;
};

/// Over NHWC data. Padding takes no part, in the count of an average either.
struct Pool {
  enum class Kind : uint8_t { kMax, kAverage };
  Kind kind = Kind::kMax;
  Window window;
  Clamp clamp;
};

/// The rescaled sum of `value - zero point`. Reduced axes stay, with size 1.
struct Reduce {
  std::vector<int64_t> axes;  ///< Ascending.
  Multiplier multiplier;
};

/// Addition of two inputs that broadcast as in NumPy.
struct Binary {
  std::array<Multiplier, 2> input_multipliers;
  Multiplier output_multiplier;
  Clamp clamp;
};

/// Any function from one 8-bit type to another, indexed by the input's bit pattern.
struct Lookup {
  std::array<uint8_t, 256> table{};
};

/// From float32 to a quantized 8-bit type, or back.
struct Convert {};

/// Along the last axis, in fixed point.
struct Softmax {
  Multiplier multiplier;  ///< From input steps to Q5.26, beta included.
};

/// The same bytes under another shape.
struct Reshape {
  Shape shape;
};

/// Copies one box from each input into the output: concat, split, slice, pad and transpose.
struct StridedCopy {
  /// All in the output's axis order.
  struct Box {
    Shape source_start;
    Shape target_start;
    Shape size;
  };
  Shape shape;
  std::vector<int64_t> source_axes;  ///< For each output axis, the inputs' axis.
  std::vector<Box> boxes;
  std::optional<uint8_t> fill;  ///< The byte outside the boxes, where they leave gaps.
};

/// Packages store the index: append only.
using Primitive =
    std::variant<Convolution, Pool, Reduce, Binary, Lookup, Convert, Softmax, Reshape, StridedCopy>;

}  // namespace tegula
