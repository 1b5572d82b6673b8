#include <cmath>

#include "backends/plain/ops.h"
#include "embedded/row_functions.h"
#include "graph/quantization.h"
#include "kernels/elementwise.h"

namespace tegula::plain {
namespace {

using Numerators = std::array<int32_t, 256>;

void float_row(float beta, const float* in, float* out, int64_t count) {
  const float top = *std::max_element(in, in + count);
  float sum = 0;
  for (int64_t i = 0; i < count; ++i) sum += out[i] = std::exp((in[i] - top) * beta);
  for (int64_t i = 0; i < count; ++i) out[i] /= sum;
}

kernels::SoftmaxRow survey(const Numerators& numerators, const int8_t* in, int64_t count) {
  kernels::SoftmaxRow row;
  kernels::softmax_find_top(in, count, row);
  kernels::softmax_sum(numerators.data(), in, count, row);
  return row;
}

void widening_row(const Numerators& numerators, const int8_t* in, int16_t* out, int64_t count) {
  const kernels::SoftmaxRow row = survey(numerators, in, count);
  const tg_reciprocal scale = tg_reciprocal_of(row.denominator);
  for (int64_t i = 0; i < count; ++i) {
    out[i] = tg_softmax_output(numerators[row.top_from_least - 128 - in[i]], scale, 16);
  }
}

void logarithm_row(const Softmax& op, const Numerators& numerators, const int8_t* in, int8_t* out,
                   int64_t count) {
  const kernels::SoftmaxRow row = survey(numerators, in, count);
  const int32_t log_sum = tg_logarithm(row.denominator);
  // Further below the top, the difference would leave Q5.26.
  const int32_t too_low = std::max(-((31 << 26) >> op.multiplier.exponent) - 1,
                                   tg_rescale(tg_wrapping_add(log_sum, INT32_MIN),
                                              op.logarithm->fraction, op.logarithm->exponent));
  for (int64_t i = 0; i < count; ++i) {
    const int32_t below = in[i] + 128 - static_cast<int32_t>(row.top_from_least);
    const int32_t real = tg_rescale(below, op.multiplier.fraction, op.multiplier.exponent);
    const int32_t steps = tg_divide_by_power_of_two(tg_wrapping_add(real, -log_sum), 22);
    out[i] = below > too_low ? tg_clamp(steps + 127, -128, 127) : -128;
  }
}

void int16_row(Multiplier multiplier, const int16_t* exp_curve, const int16_t* inverse_curve,
               const int16_t* in, int16_t* out, int64_t count) {
  const int32_t top = *std::max_element(in, in + count);
  uint32_t sum = 0;
  for (int64_t i = 0; i < count; ++i) {
    const int32_t below = tg_rescale(in[i] - top, multiplier.fraction, multiplier.exponent);
    sum += out[i] = tg_interpolate(exp_curve, tg_wrapping_add(below, 32767));
  }
  // The sum is scaled into [1, 2), whose inverse the second curve has.
  const int32_t zeros = tg_clamp(tg_leading_zeros(sum), 1, 30);
  const auto scaled = static_cast<int32_t>(((int64_t{sum} << (zeros - 1)) + (1 << 13)) >> 14);
  const int64_t inverse = tg_interpolate(inverse_curve, scaled - 3 * (1 << 15));
  for (int64_t i = 0; i < count; ++i) {
    const auto steps =
        static_cast<int32_t>((out[i] * inverse + (1 << (30 - zeros))) >> (31 - zeros));
    out[i] = tg_clamp(steps, 0, 32767);
  }
}

}  // namespace

HostKernel prepare(const Softmax& op, const Graph& graph, const Node& node) {
  constexpr int64_t kCycles = 10;
  const DType type = graph.input(node).type;
  if (type == DType::kFloat32) {
    return by_rows<float, float>(graph, node, kCycles,
                                 [&](auto... row) { float_row(op.beta, row...); });
  }
  if (type == DType::kInt16) {
    return by_rows<int16_t, int16_t>(graph, node, kCycles, [&](auto... row) {
      int16_row(op.multiplier, graph.input(node, 1).data.template as<int16_t>().data(),
                graph.input(node, 2).data.template as<int16_t>().data(), row...);
    });
  }
  const Numerators table = softmax_numerators(op);
  if (op.logarithm) {
    return by_rows<int8_t, int8_t>(graph, node, kCycles,
                                   [&op, table](auto... row) { logarithm_row(op, table, row...); });
  }
  if (graph.output(node).type == DType::kInt16) {
    return by_rows<int8_t, int16_t>(graph, node, kCycles,
                                    [table](auto... row) { widening_row(table, row...); });
  }
  return by_rows<int8_t, int8_t>(graph, node, kCycles,
                                 [table](auto... row) { kernels::softmax(table.data(), row...); });
}

}  // namespace tegula::plain
