#include "kernels/window.h"

#include <array>

#include "kernels/rescale.h"

namespace tegula::kernels {

void accumulate_products(const int8_t* window, const Taps& taps, const int8_t* weights,
                         int32_t weight_zero_point, int32_t* sums) {
  std::array<int32_t, kBlock> own{};
  const auto zero_point = static_cast<int16_t>(weight_zero_point);
  for_each_tap(window, taps, [&](const int8_t* pixel) {
#pragma GCC unroll 1
    for (int64_t c = 0; c < kBlock; ++c) {
      // At most 128 times 255, so it fits 16 bits, which every vector unit can multiply.
      own[c] = tg_wrapping_add(own[c], static_cast<int16_t>(pixel[c] * (weights[c] - zero_point)));
    }
    weights += kBlock;
  });
  std::transform(own.begin(), own.end(), sums, sums, tg_wrapping_add);
}

}  // namespace tegula::kernels
