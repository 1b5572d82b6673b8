#include "kernels/avx2/avx2.h"
#include "kernels/avx2/vector.h"

namespace tegula::kernels::avx2 {
namespace {

// Gives how many values it has done: all but the last few.
template <int kKind>
int64_t whole_vectors(tg_binary op, const int8_t* a, const int8_t* b, int8_t* out, int64_t count) {
  const auto scaler = [&](int i) {
    return ExactScaler(_mm256_set1_epi32(op.fractions[i]), _mm256_set1_epi32(op.exponents[i]));
  };
  const ExactScaler scale_a = scaler(0);
  const ExactScaler scale_b = scaler(1);
  const ExactScaler scale_result = scaler(2);
  const __m256i headroom = _mm256_set1_epi32(op.headroom_bits);
  const Narrower narrower({op.zero_points[2], op.low, op.high});
  const auto eight = [&](int64_t at) __attribute__((always_inline)) {
    const __m256i x = _mm256_sub_epi32(_mm256_cvtepi8_epi32(_mm_loadu_si64(a + at)),
                                       _mm256_set1_epi32(op.zero_points[0]));
    const __m256i y = _mm256_sub_epi32(_mm256_cvtepi8_epi32(_mm_loadu_si64(b + at)),
                                       _mm256_set1_epi32(op.zero_points[1]));
    if (kKind == TG_BINARY_MULTIPLY) return scale_result(_mm256_mullo_epi32(x, y));
    const __m256i first = scale_a(_mm256_sllv_epi32(x, headroom));
    const __m256i second = scale_b(_mm256_sllv_epi32(y, headroom));
    return scale_result(kKind == TG_BINARY_ADD ? _mm256_add_epi32(first, second)
                                               : _mm256_sub_epi32(first, second));
  };
  int64_t done = 0;
  for (; done + 32 <= count; done += 32) {
    store(out + done,
          narrower.in_order(eight(done), eight(done + 8), eight(done + 16), eight(done + 24)));
  }
  for (; done + 8 <= count; done += 8) {
    const __m256i x = eight(done);
    store_bytes(out + done, _mm256_castsi256_si128(narrower.in_order(x, x, x, x)), 8);
  }
  return done;
}

}  // namespace

void widen(const int8_t* from, int16_t* to, int64_t count) {
  if (count < 16) {
    for (int64_t i = 0; i < count; ++i) to[i] = int16_t{from[i]};
    return;
  }
  _Pragma("GCC unroll 4") for (int64_t i = 0; i < count - 16; i += 16) {
    store(to + i, load_widened(from + i));
  }
  store(to + count - 16, load_widened(from + count - 16));
}

void requantize(const int32_t* sums, int64_t pixels, int64_t channels,
                const Requantizer& requantizer, int8_t* out, int64_t pixel_step) {
  const int64_t padded = (channels + kBlock - 1) / kBlock * kBlock;
  const Narrower narrower(requantizer.range);
  for (int64_t first = 0; first < channels; first += kBlock) {
    const Rescale& block = requantizer.blocks[first / kBlock];
    const auto scale = scaler_for<ExactScaler>(block);
    const __m256i bias = load(block.bias);
    const int64_t count = channels - first < kBlock ? channels - first : kBlock;
    for (int64_t pixel = 0; pixel < pixels; ++pixel) {
      const __m256i x = scale(_mm256_add_epi32(load(sums + pixel * padded + first), bias));
      store_bytes(out + pixel * pixel_step + first,
                  _mm256_castsi256_si128(narrower.in_order(x, x, x, x)), count);
    }
  }
}

void binary(const tg_binary& op, const int8_t* a, const int8_t* b, int8_t* out, int64_t count) {
  if (op.rounding != TG_ROUND_TWICE) return portable_kernels().binary(op, a, b, out, count);
  int64_t done = 0;
  if (op.kind == TG_BINARY_ADD) done = whole_vectors<TG_BINARY_ADD>(op, a, b, out, count);
  if (op.kind == TG_BINARY_SUBTRACT) done = whole_vectors<TG_BINARY_SUBTRACT>(op, a, b, out, count);
  if (op.kind == TG_BINARY_MULTIPLY) done = whole_vectors<TG_BINARY_MULTIPLY>(op, a, b, out, count);
  if (done < count) portable_kernels().binary(op, a + done, b + done, out + done, count - done);
}

}  // namespace tegula::kernels::avx2
