#include "kernels/elementwise.h"

#include <algorithm>

#include "embedded/rounding.h"

namespace tegula::kernels {

void softmax_find_top(const int8_t* in, int64_t count, SoftmaxRow& row) {
  row.top_from_least =
      std::max<uint32_t>(row.top_from_least, *std::max_element(in, in + count) + 128);
}

void softmax_sum(const int32_t* numerators, const int8_t* in, int64_t count, SoftmaxRow& row) {
  int32_t denominator = std::max(row.denominator, 0);
  for (int64_t i = 0; i < count; ++i) {
    const uint8_t distance = row.top_from_least - 128 - in[i];
    denominator = tg_softmax_accumulate(denominator, numerators[distance]);
  }
  row.denominator = denominator;
}

void softmax_normalize(const int32_t* numerators, const int8_t* in, int8_t* out, int64_t count,
                       SoftmaxRow row) {
  const tg_reciprocal scale = tg_reciprocal_of(row.denominator);
  for (int64_t i = 0; i < count; ++i) {
    const uint8_t distance = row.top_from_least - 128 - in[i];
    out[i] = static_cast<int8_t>(tg_softmax_output(numerators[distance], scale, 8));
  }
}

void softmax(const int32_t* numerators, const int8_t* in, int8_t* out, int64_t count) {
  SoftmaxRow row;
  softmax_find_top(in, count, row);
  softmax_sum(numerators, in, count, row);
  softmax_normalize(numerators, in, out, count, row);
}

}  // namespace tegula::kernels
