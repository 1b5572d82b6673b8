#include <immintrin.h>

#include "kernels/avx512/avx512.h"
#include "kernels/generic/lanes.h"

namespace tegula::kernels::avx512 {

// Each square reads and writes whole cache lines, and takes four rounds of perfect shuffles.
void transpose_squares(const uint8_t* from, int64_t from_step, uint8_t* to, int64_t to_step,
                       int64_t rows, int64_t columns) {
  constexpr int kSide = 16;
  const __m512i low = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
  const __m512i high = _mm512_add_epi32(low, _mm512_set1_epi32(8));
  const auto square = [&](int64_t row, int64_t column) __attribute__((always_inline)) {
    // The last squares overlap those before them.
    row = row + kSide <= rows ? row : rows - kSide;
    column = column + kSide <= columns ? column : columns - kSide;
    __m512i lines[kSide];
    TG_UNROLL for (int i = 0; i < kSide; ++i) lines[i] =
        _mm512_loadu_si512(from + (row + i) * from_step + 4 * column);
    TG_UNROLL for (int round = 0; round < 4; ++round) {
      __m512i mixed[kSide];
      TG_UNROLL for (int i = 0; i < kSide; ++i) mixed[i] =
          _mm512_permutex2var_epi32(lines[i / 2], i % 2 == 0 ? low : high, lines[i / 2 + 8]);
      TG_UNROLL for (int i = 0; i < kSide; ++i) lines[i] = mixed[i];
    }
    TG_UNROLL for (int i = 0; i < kSide; ++i)
        _mm512_storeu_si512(to + (column + i) * to_step + 4 * row, lines[i]);
  };
  // With few rows the whole target stays in cache, and fewer streams of the source are quicker.
  const int64_t band = rows <= 4 * kSide ? kSide : 16 * kSide;
  for (int64_t top = 0; top < rows; top += band) {
    for (int64_t column = 0; column < columns; column += kSide) {
      for (int64_t row = top; row < top + band && row < rows; row += kSide) square(row, column);
    }
  }
}

}  // namespace tegula::kernels::avx512
