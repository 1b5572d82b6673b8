#pragma once

#include <cstdint>

namespace tegula::kernels {

/// Copies 4-byte elements so that to[column][row] is from[row][column]. Steps count bytes.
void transpose_words(const uint8_t* from, int64_t from_step, uint8_t* to, int64_t to_step,
                     int64_t rows, int64_t columns);

/// The same for single bytes, in at least 16 rows and columns.
void transpose_bytes(const uint8_t* from, int64_t from_step, uint8_t* to, int64_t to_step,
                     int64_t rows, int64_t columns);

}  // namespace tegula::kernels
