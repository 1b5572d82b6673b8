// The small integer kernels, and the table of all AVX2 integer kernels.
#include "kernels/avx2/avx2.h"
#include "kernels/avx2/scalers.h"

namespace tegula::kernels::avx2 {
namespace {

void requantize(const int32_t* sums, int64_t pixels, int64_t channels, const Rescale* blocks,
                OutputRange range, int8_t* out, int64_t pixel_step) {
  const int64_t padded = (channels + kBlock - 1) / kBlock * kBlock;
  const Narrower narrower(range);
  for (int64_t first = 0; first < channels; first += kBlock) {
    const ExactScaler scale(blocks[first / kBlock]);
    const __m256i bias = load(blocks[first / kBlock].bias);
    const int64_t count = channels - first < kBlock ? channels - first : kBlock;
    for (int64_t pixel = 0; pixel < pixels; ++pixel) {
      __m256i x = scale(_mm256_add_epi32(load(sums + pixel * padded + first), bias));
      x = narrower.wrapped_words(x, x);
      store_some(out + pixel * pixel_step + first, _mm256_castsi256_si128(narrower.bytes(x, x)),
                 count);
    }
  }
}

// vpshufb looks up 16 entries, and gives 0 for a negative index. So each row of 16 entries is
// stored XORed with the row before, and the index drops by 16 from row to row: the XOR of all the
// lookups is then the entry in the index's own row. The top bit selects the half of the table.
void lookup(const uint8_t* table, const uint8_t* in, uint8_t* out, int64_t count) {
  int64_t at = 0;
  if (count >= 64) {
    __m256i rows[2][8];
    for (int i = 0; i < 16; ++i) {
      __m128i row = load_half(table + 16 * i);
      if (i % 8 != 0) row ^= load_half(table + 16 * (i - 1));
      rows[i / 8][i % 8] = _mm256_broadcastsi128_si256(row);
    }
    for (; at + 32 <= count; at += 32) {
      const __m256i x = load(in + at);
      __m256i index = _mm256_and_si256(x, _mm256_set1_epi8(127));
      __m256i halves[2] = {};
      TG_UNROLL for (int i = 0; i < 8; ++i) {
        halves[0] ^= _mm256_shuffle_epi8(rows[0][i], index);
        halves[1] ^= _mm256_shuffle_epi8(rows[1][i], index);
        index = _mm256_sub_epi8(index, _mm256_set1_epi8(16));
        asm("" : "+x"(index), "+x"(halves[0]), "+x"(halves[1]));  // Or GCC spills eight indices.
      }
      store(out + at, _mm256_blendv_epi8(halves[0], halves[1], x));
    }
  }
  for (; at < count; ++at) out[at] = table[in[at]];
}

// Each value becomes a 16-bit key: 127 minus the value in the high byte, and its position in the
// low byte. The smallest key then belongs to the first maximum.
void arg_max(const int8_t* in, int64_t lines, int64_t length, uint8_t* out) {
  const __m128i positions = _mm_setr_epi16(0, 1, 2, 3, 4, 5, 6, 7);
  const __m128i to_rank = _mm_set1_epi16(0x7F00);
  const __m128i last = _mm_add_epi16(positions, _mm_set1_epi16(static_cast<int16_t>(length - 8)));
  const auto keys = [](const int8_t* values, __m128i low_bytes) __attribute__((always_inline)) {
    return _mm_unpacklo_epi8(_mm_setzero_si128(), _mm_loadu_si64(values)) ^ low_bytes;
  };
  for (int64_t line = 0; line < lines; ++line, in += length) {
    __m128i least = keys(in + length - 8, last | to_rank);
    __m128i own = positions | to_rank;
    for (int64_t at = 0; at < length - 8; at += 8) {
      least = _mm_min_epu16(least, keys(in + at, own));
      own = _mm_add_epi16(own, _mm_set1_epi16(8));
    }
    out[line] = static_cast<uint8_t>(_mm_cvtsi128_si32(_mm_minpos_epu16(least)));
  }
}

}  // namespace

const IntegerKernels kInteger = {.byte_product = ByteProduct::kSaturating,
                                 .widen = widen,
                                 .pair_gemm = pair_gemm,
                                 .pair_accumulate = pair_accumulate,
                                 .split = split,
                                 .quad_gemm = quad_gemm,
                                 .quad_sums = quad_sums,
                                 .pair_rows = pair_rows,
                                 .depthwise = depthwise,
                                 .depthwise_accumulate = depthwise_accumulate,
                                 .requantize = requantize,
                                 .binary = binary,
                                 .lookup = lookup,
                                 .arg_max = arg_max};

}  // namespace tegula::kernels::avx2
