#include <bit>
#include <numbers>

#include "backends/cpu/ops/ops.h"
#include "backends/plain/lane_loops.h"
#include "backends/plain/ops.h"
#include "embedded/float_rules.h"
#include "kernels/vectorised.h"

namespace tegula::cpu {
namespace {

// Short rows go through each pass together, so that the exponentials fill their vectors.
constexpr int64_t kSoftmaxValuesAtOnce = 2048;

// Within 2^-36, for x of at most 0.
double precise_exp(float x) {
  constexpr double kShifter = 0x1.8p52 + 1023;  // It leaves the exponent's field in the low bits.
  const double wide = std::max(x, -110.0F);
  const double shifted = wide * std::numbers::log2e + kShifter;
  const double r = wide - (shifted - kShifter) * std::numbers::ln2;
  const double r2 = r * r;
  const double r4 = r2 * r2;
  const double series = (1 + r) + r2 * (1.0 / 2 + r * (1.0 / 6)) +
                        r4 * ((1.0 / 24 + r * (1.0 / 120)) + r2 * (1.0 / 720 + r * (1.0 / 5040)) +
                              r4 * (1.0 / 40320 + r * (1.0 / 362880)));
  return series * std::bit_cast<double>(std::bit_cast<uint64_t>(shifted) << 52);
}

// Gives the bits of `std::exp`. The C libraries of Linux are within 2^-33 before they round, so
// only a value that close to a tie, about one in 200, has to be left to them.
void exp_as_library(float* values, int64_t count, uint8_t* __restrict is_unsure) {
  for (int64_t i = 0; i < count; ++i) {
    const double power = precise_exp(values[i]);
    const auto low = static_cast<float>(power * (1 - 0x1p-32));
    const auto high = static_cast<float>(power * (1 + 0x1p-32));
    is_unsure[i] = low != high ? 1 : 0;
    values[i] = low != high ? values[i] : low;
  }
  uint8_t* const end = is_unsure + count;
  for (void* next = is_unsure;
       (next = std::memchr(next, 1, end - static_cast<uint8_t*>(next))) != nullptr;) {
    const int64_t i = static_cast<uint8_t*>(next) - is_unsure;
    values[i] = std::exp(values[i]);
    next = is_unsure + i + 1;
  }
}

}  // namespace

HostKernel prepare(const Softmax& op, const Site& site) {
  const int64_t count = site.input().channels();
  const bool is_exact = site.keeps_float_bits;
  if (site.input().type != DType::kFloat32 || op.beta < 0 || (is_exact && count > TG_SHORT_SUM))
    return plain::prepare(op, site.graph, site.node);
  const kernels::Vectorised softmax(
      [count, is_exact, beta = op.beta, &set = site.set.real](
          const float* in, float* __restrict out, int64_t rows, uint8_t* scratch) {
        for (int64_t at = 0; at < rows * count; at += count) {
          const float top = plain::in_lanes(
              count, in[at], [=](int64_t i) { return in[at + i]; },
              [](float a, float b) { return a > b ? a : b; });
          for (int64_t i = 0; i < count; ++i) out[at + i] = (in[at + i] - top) * beta;
        }
        is_exact ? exp_as_library(out, rows * count, scratch) : set.exp_in_place(out, rows * count);
        auto* const totals = reinterpret_cast<float*>(scratch);
        if (is_exact || count < 16) {
          std::fill_n(totals, rows, 0);
          plain::along_rows(out, rows, count, totals, std::plus());
        } else {
          for (int64_t row = 0; row < rows; ++row) totals[row] = set.sum(out + row * count, count);
        }
        for (int64_t row = 0; row < rows; ++row, out += count) {
          const float total = totals[row];
          for (int64_t i = 0; i < count; ++i) out[i] /= total;
        }
      });
  const int64_t rows_at_once = is_exact ? round_up(divide_up(kSoftmaxValuesAtOnce, count), 8)
                                        : divide_up(kSoftmaxValuesAtOnce, count);
  const auto run = [=, &node = site.node](const Frame& frame, uint8_t* scratch, Interval rows) {
    for (int64_t row = rows.begin; row < rows.end; row += rows_at_once)
      softmax(frame.input<float>(node) + row * count, frame.output<float>(node) + row * count,
              std::min(rows_at_once, rows.end - row), scratch);
  };
  return shared_kernel(site.input().elements() / count, 2 * site.input().elements(), run,
                       rows_at_once * (4 + (is_exact ? count : 0)));
}

}  // namespace tegula::cpu
