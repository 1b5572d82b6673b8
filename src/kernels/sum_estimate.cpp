#include "kernels/sum_estimate.h"

#include <bit>
#include <cmath>

namespace tegula::kernels {
namespace {

double power(int32_t exponent) {
  return std::bit_cast<double>(static_cast<uint64_t>(exponent + 1023) << 52);
}

}  // namespace

SumEstimate estimate_sum(const tg_binary& op) {
  const auto real = [&](int i) { return op.fractions[i] * power(op.exponents[i] - 31); };
  if (op.exponents[0] > 0 || op.exponents[1] > 0 || op.exponents[2] >= 0) return {};
  const double common = real(2) * power(op.headroom_bits);
  const double gains[2] = {common * real(0),
                           common * real(1) * (op.kind == TG_BINARY_SUBTRACT ? -1 : 1)};
  const double largest = 256 * (gains[0] + std::abs(gains[1])) + 130;
  SumEstimate estimate{22};
  while (estimate.bits > 14 && largest * (1 << estimate.bits) >= 0x1p31) --estimate.bits;
  const double one = 1 << estimate.bits;
  // Rounding a factor errs by up to a half, which the input multiplies by up to 255. The exact rule
  // errs by up to 1 in each aligned input, and by half a step in the output's first rounding,
  // before its shift.
  const double margin = 257 + one * (2 * real(2) + power(op.exponents[2] - 1));
  if (estimate.bits == 14 || margin > one / 256) return {};
  estimate.margin = static_cast<int32_t>(margin);
  auto start = static_cast<uint32_t>(static_cast<int64_t>((op.zero_points[2] + 0.5) * one));
  for (int i = 0; i < 2; ++i) {
    estimate.factors[i] = static_cast<int32_t>(std::lround(gains[i] * one));
    start -= static_cast<uint32_t>(estimate.factors[i]) * static_cast<uint32_t>(op.zero_points[i]);
  }
  estimate.start = static_cast<int32_t>(start + estimate.margin);
  return estimate;
}

}  // namespace tegula::kernels
