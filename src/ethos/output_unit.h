#pragma once

#include <algorithm>

#include "base/bytes.h"
#include "ethos/operation.h"
#include "kernels/sigmoid_table.h"

// What every kernel does last: scaling, the zero point, the limits and the activation.
namespace tegula::ethos {

inline int64_t saturated_to_int32(int64_t value) {
  return std::clamp<int64_t>(value, INT32_MIN, INT32_MAX);
}

/// Rounding twice is TensorFlow Lite's: once at bit 31 of the product, and then away from zero.
inline int64_t scaled(int64_t value, Scale scale, Rounding rounding) {
  __extension__ using Wide = __int128;
  Wide product = Wide{value} * scale.factor;
  if (rounding != Rounding::kDown) product += (Wide{1} << scale.shift) >> 1;
  if (rounding == Rounding::kTwice && scale.shift > 31) product += value < 0 ? -(1 << 30) : 1 << 30;
  return static_cast<int64_t>(std::clamp<Wide>(product >> scale.shift, INT32_MIN, INT32_MAX));
}

class OutputUnit {
 public:
  OutputUnit(const Operation& op, const uint8_t* table) : op_(op), table_(table) {
    const bool is_own = op.range == Range::kOwn;
    is_limited_ = !is_own || op.output.element_bytes < 4;
    const int bits = is_own                      ? 8 * static_cast<int>(op.output.element_bytes)
                     : op.range == Range::kInt16 ? 16
                                                 : 8;
    least_ = (is_own ? op.output.is_signed : op.range != Range::kUInt8)
                 ? -(int64_t{1} << (bits - 1))
                 : 0;
    low_ = std::max<int64_t>(least_, op.low);
    high_ = std::min<int64_t>(least_ + (int64_t{1} << bits) - 1, op.high);
  }

  /// The stored value for one that has been scaled.
  int32_t operator()(int64_t value) const {
    if (!is_limited_) return static_cast<int32_t>(saturated_to_int32(value));
    if (op_.activation == Activation::kTanh || op_.activation == Activation::kSigmoid)
      value = curve(value);
    value = std::min(std::max(value + op_.output.zero_point, low_), high_);
    return op_.activation == Activation::kTable ? look_up(value - least_)
                                                : static_cast<int32_t>(value);
  }

 private:
  // The chip's own table gives Q0.15, of which a byte keeps the top.
  int64_t curve(int64_t value) const {
    const bool is_tanh = op_.activation == Activation::kTanh;
    const int64_t result = kernels::interpolated_sigmoid(is_tanh, value);
    return op_.output.element_bytes > 1 ? result
                                        : scaled(result, {1, is_tanh ? 8 : 7}, Rounding::kNearest);
  }

  int32_t look_up(int64_t index) const {
    if (op_.has_table_of_bytes()) {
      int32_t entry = 0;
      std::memcpy(&entry, table_ + index * op_.output.element_bytes, op_.output.element_bytes);
      return entry;
    }
    const auto [base, slope] = load_unaligned<std::array<int16_t, 2>>(table_ + index / 128 * 4);
    return static_cast<int32_t>(
        std::clamp<int64_t>(base + ((slope * (index % 128) + 64) >> 7), INT16_MIN, INT16_MAX));
  }

  const Operation& op_;
  const uint8_t* table_;
  bool is_limited_;
  int64_t least_, low_, high_;
};

}  // namespace tegula::ethos
