#pragma once

#include <cstdint>

namespace tegula::kernels {

template <typename Index, typename Value>
void lookup(const Value* table, const Index* in, Value* out, int64_t count) {
#pragma GCC unroll 8
  for (int64_t i = 0; i < count; ++i) out[i] = table[in[i]];
}

/// What the first two passes over a softmax's row have found. It starts as zeros.
struct SoftmaxRow {
  uint32_t top_from_least = 0;  ///< The largest value, plus 128.
  int32_t denominator = 0;
};

// The three passes of softmax. Each may be called several times, on successive parts of a row.
// `numerators` is indexed by the distance from the row's maximum.
void softmax_find_top(const int8_t* in, int64_t count, SoftmaxRow& row);
void softmax_sum(const int32_t* numerators, const int8_t* in, int64_t count, SoftmaxRow& row);
void softmax_normalize(const int32_t* numerators, const int8_t* in, int8_t* out, int64_t count,
                       SoftmaxRow row);

/// All three passes over a whole row.
void softmax(const int32_t* numerators, const int8_t* in, int8_t* out, int64_t count);

}  // namespace tegula::kernels
