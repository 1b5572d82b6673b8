#pragma once

#include <cstdint>

// Weights, from one row per output channel to the blocks that the kernels read.
namespace tegula::kernels {

/// For `PairGemm`. Each row is `runs` runs of `run` values; an odd run ends in `padding`.
void pack_pairs(const int8_t* rows, int64_t channels, int64_t runs, int64_t run, int8_t padding,
                int8_t* to);

/// For `QuadGemm`, with each run padded to a multiple of 4. Unsigned weights gain 128.
void pack_quads(const int8_t* rows, int64_t channels, int64_t runs, int64_t run, int8_t padding,
                bool as_unsigned, int8_t* to);

/// For `FloatConvolution`. Lanes past the last channel become 0.
void pack_floats(const float* rows, int64_t channels, int64_t depth, float* to);

}  // namespace tegula::kernels
