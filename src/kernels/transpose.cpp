#include "kernels/transpose.h"

#include <algorithm>
#include <cstring>

namespace tegula::kernels {
namespace {

using Words = uint32_t __attribute__((vector_size(16)));

constexpr int64_t kWord = sizeof(uint32_t);

// The rows of one cache tile: 16 words fill a target cache line before the next is begun.
constexpr int64_t kSide = 16;

// With three rows, each store writes one extra word, which the next column overwrites.
template <int kRows>
[[gnu::always_inline]] inline void four_columns(const uint8_t* from, int64_t from_step, uint8_t* to,
                                                int64_t to_step) {
  Words rows[4] = {};
#pragma GCC unroll 4
  for (int i = 0; i < kRows; ++i) std::memcpy(&rows[i], from + i * from_step, sizeof(Words));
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
  if (rows == 3 && to_step == 3 * kWord) {  // Planar RGB to interleaved pixels.
    int64_t column = 0;
    for (; column + 4 < columns; column += 4) {
      four_columns<3>(from + column * kWord, from_step, to + column * to_step, to_step);
    }
    return one_by_one(from + column * kWord, from_step, to + column * to_step, to_step, rows,
                      columns - column);
  }
  const int64_t whole_rows = rows / 4 * 4;
  const int64_t whole_columns = columns / 4 * 4;
  for (int64_t top = 0; top < whole_rows; top += kSide) {
    for (int64_t column = 0; column < whole_columns; column += 4) {
      for (int64_t row = top; row < std::min(top + kSide, whole_rows); row += 4) {
        four_columns<4>(from + row * from_step + column * kWord, from_step,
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

}  // namespace tegula::kernels
