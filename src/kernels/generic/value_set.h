#pragma once

#include "kernels/generic/lanes.h"
#include "kernels/kernels.h"

namespace tegula::kernels {

/// Must be compiled without fused multiply-adds, which would change the results.
template <int kLanes>
class ValueSet {
  using L = Lanes<kLanes>;
  using Vector = typename L::Vector;
  using Bits = typename L::Bits;
  using Wide = typename L::Wide;

  // Values go through an array of int32, which the compiler narrows better than one vector.
  static constexpr int64_t kAtOnce = 64;

  template <bool kTiesToEven>
  TG_INLINE static void quantize_some(const float* in, int8_t* out, float scale,
                                      int32_t zero_point) {
    const Vector low = L::all(static_cast<float>(INT8_MIN - zero_point));
    const Vector high = L::all(static_cast<float>(INT8_MAX - zero_point));
    int32_t values[kAtOnce];
    for (int64_t i = 0; i < kAtOnce; i += kLanes) {
      Vector steps = L::load(in + i) / scale;
      steps = steps > low ? steps : low;  // NaN also becomes `low`.
      steps = steps < high ? steps : high;
      constexpr float kShifter = 0x1.8p23F;  // Adding it leaves an integer in the low bits.
      Bits whole = Bits(steps + kShifter) - Bits(L::all(kShifter));
      if (!kTiesToEven) {
        whole = __builtin_convertvector(steps, Bits);
        const Vector rest = steps - __builtin_convertvector(whole, Vector);
        whole += (rest <= -0.5F) - (rest >= 0.5F);  // A true comparison is -1.
      }
      __builtin_memcpy(values + i, &whole, sizeof whole);
    }
    for (int64_t i = 0; i < kAtOnce; ++i) out[i] = static_cast<int8_t>(values[i] + zero_point);
  }

  template <bool kTiesToEven>
  static void quantize(const float* in, int8_t* out, int64_t count, float scale,
                       int32_t zero_point) {
    for (; count >= kAtOnce; count -= kAtOnce, in += kAtOnce, out += kAtOnce) {
      quantize_some<kTiesToEven>(in, out, scale, zero_point);
    }
    if (count == 0) return;
    float rest[kAtOnce] = {};
    int8_t bytes[kAtOnce];
    __builtin_memcpy(rest, in, count * sizeof(float));
    quantize_some<kTiesToEven>(rest, bytes, scale, zero_point);
    __builtin_memcpy(out, bytes, count);
  }

  static void dequantize(const int8_t* in, float* __restrict out, int64_t count, float scale,
                         int32_t zero_point) {
    for (int64_t i = 0; i < count; ++i) out[i] = scale * static_cast<float>(in[i] - zero_point);
  }

  static void scale_wide(const WideScaling* channels, OutputRange range, const int64_t* sums,
                         int16_t* __restrict out, int64_t count) {
    const auto load = [](const void* from) __attribute__((always_inline)) {
      Wide wide;
      __builtin_memcpy(&wide, from, sizeof wide);
      return wide;
    };
    // AVX2 has no arithmetic shift of 64-bit lanes, so this bias makes values unsigned before a
    // logical shift, and is subtracted after it.
    const Wide sign = Wide{} + (uint64_t{1} << 63);
    uint64_t scaled[kWideSums];
    for (uint64_t i = 0; i < static_cast<uint64_t>(count); i += kLanes / 2) {
      const WideScaling& block = channels[i / kBlock];
      const uint64_t lane = i % kBlock;
      const Wide shift = load(block.shift + lane);
      const Wide product = load(sums + i) * load(block.factor + lane) + load(block.offset + lane);
      const Wide shifted = ((product ^ sign) >> shift) - (sign >> shift);
      __builtin_memcpy(scaled + i, &shifted, sizeof shifted);
    }
    for (int64_t i = 0; i < count; ++i) {
      const int32_t value = tg_wrapping_add(static_cast<int32_t>(scaled[i]), range.zero_point);
      out[i] = static_cast<int16_t>(tg_clamp(value, range.low, range.high));
    }
  }

 public:
  static constexpr ValueKernels kKernels = {quantize<false>, quantize<true>, dequantize,
                                            scale_wide};
};

}  // namespace tegula::kernels
