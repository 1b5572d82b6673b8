#include "kernels/transpose.h"

#include <algorithm>
#include <cstring>

#include "kernels/avx512/avx512.h"

namespace tegula::kernels {
namespace {

using Words = uint32_t __attribute__((vector_size(16)));

constexpr int64_t kWord = sizeof(uint32_t);

// The rows of one cache tile: 16 words fill a target cache line before the next is begun.
constexpr int64_t kSide = 16;

[[gnu::always_inline]] inline void four_columns(const uint8_t* from, int64_t from_step, uint8_t* to,
                                                int64_t to_step) {
  Words rows[4];
#pragma GCC unroll 4
  for (int i = 0; i < 4; ++i) std::memcpy(&rows[i], from + i * from_step, sizeof(Words));
  const Words mixed[4] = {__builtin_shufflevector(rows[0], rows[1], 0, 4, 1, 5),
                          __builtin_shufflevector(rows[2], rows[3], 0, 4, 1, 5),
                          __builtin_shufflevector(rows[0], rows[1], 2, 6, 3, 7),
                          __builtin_shufflevector(rows[2], rows[3], 2, 6, 3, 7)};
  const Words columns[4] = {__builtin_shufflevector(mixed[0], mixed[1], 0, 1, 4, 5),
                            __builtin_shufflevector(mixed[0], mixed[1], 2, 3, 6, 7),
                            __builtin_shufflevector(mixed[2], mixed[3], 0, 1, 4, 5),
                            __builtin_shufflevector(mixed[2], mixed[3], 2, 3, 6, 7)};
#pragma GCC unroll 4
  for (int i = 0; i < 4; ++i) std::memcpy(to + i * to_step, &columns[i], sizeof(Words));
}

void one_by_one(const uint8_t* from, int64_t from_step, uint8_t* to, int64_t to_step, int64_t rows,
                int64_t columns) {
  if (rows > columns) {
    for (int64_t column = 0; column < columns; ++column) {
#pragma GCC unroll 4
      for (int64_t row = 0; row < rows; ++row) {
        std::memcpy(to + column * to_step + row * kWord, from + row * from_step + column * kWord,
                    kWord);
      }
    }
    return;
  }
  for (int64_t row = 0; row < rows; ++row) {
#pragma GCC unroll 4
    for (int64_t column = 0; column < columns; ++column) {
      std::memcpy(to + column * to_step + row * kWord, from + row * from_step + column * kWord,
                  kWord);
    }
  }
}

}  // namespace

void transpose_words(const uint8_t* from, int64_t from_step, uint8_t* to, int64_t to_step,
                     int64_t rows, int64_t columns) {
#ifdef TEGULA_HAS_AVX
  static const bool kHasSquares = best_kernels().vector_bytes == 64;
  if (kHasSquares && rows >= kSide && columns >= kSide)
    return avx512::transpose_squares(from, from_step, to, to_step, rows, columns);
#endif
  const int64_t whole_rows = rows / 4 * 4;
  const int64_t whole_columns = columns / 4 * 4;
  for (int64_t top = 0; top < whole_rows; top += kSide) {
    for (int64_t column = 0; column < whole_columns; column += 4) {
      for (int64_t row = top; row < std::min(top + kSide, whole_rows); row += 4) {
        four_columns(from + row * from_step + column * kWord, from_step,
                     to + column * to_step + row * kWord, to_step);
      }
    }
  }
  if (whole_columns < columns) {
    one_by_one(from + whole_columns * kWord, from_step, to + whole_columns * to_step, to_step,
               whole_rows, columns - whole_columns);
  }
  if (whole_rows < rows) {
    one_by_one(from + whole_rows * from_step, from_step, to + whole_rows * kWord, to_step,
               rows - whole_rows, columns);
  }
}

// Four rounds of perfect shuffles transpose a square. The last squares overlap those before them.
void transpose_bytes(const uint8_t* from, int64_t from_step, uint8_t* to, int64_t to_step,
                     int64_t rows, int64_t columns) {
  using Line = uint8_t __attribute__((vector_size(kSide)));
  const auto square = [&](int64_t row, int64_t column) {
    Line lines[kSide];
#pragma GCC unroll 16
    for (int i = 0; i < kSide; ++i)
      std::memcpy(&lines[i], from + (row + i) * from_step + column, kSide);
#pragma GCC unroll 4
    for (int round = 0; round < 4; ++round) {
      Line mixed[kSide];
#pragma GCC unroll 8
      for (int64_t i = 0; i < kSide / 2; ++i) {
        mixed[2 * i] = __builtin_shufflevector(lines[i], lines[i + 8], 0, 16, 1, 17, 2, 18, 3, 19,
                                               4, 20, 5, 21, 6, 22, 7, 23);
        mixed[2 * i + 1] = __builtin_shufflevector(lines[i], lines[i + 8], 8, 24, 9, 25, 10, 26, 11,
                                                   27, 12, 28, 13, 29, 14, 30, 15, 31);
      }
#pragma GCC unroll 16
      for (int i = 0; i < kSide; ++i) lines[i] = mixed[i];
    }
#pragma GCC unroll 16
    for (int i = 0; i < kSide; ++i)
      std::memcpy(to + (column + i) * to_step + row, &lines[i], kSide);
  };
  constexpr int64_t kCacheLine = 64;
  for (int64_t top = 0; top < rows; top += kCacheLine) {
    for (int64_t column = 0; column < columns; column += kSide) {
      for (int64_t row = top; row < std::min(top + kCacheLine, rows); row += kSide)
        square(std::min(row, rows - kSide), std::min(column, columns - kSide));
    }
  }
}

}  // namespace tegula::kernels
