#include <cmath>

#include "backends/plain/ops.h"
#include "embedded/row_functions.h"
#include "graph/quantization.h"
#include "kernels/elementwise.h"

namespace tegula::plain {
namespace {

using Numerators = std::array<int32_t, 256>;

tg_multiplier c_multiplier(Multiplier own) { return {own.fraction, own.exponent}; }

void float_row(float beta, const float* in, float* out, int64_t count) {
  const float top = *std::max_element(in, in + count);
  tg_float_sum sum = tg_begin_sum(count);
  for (int64_t i = 0; i < count; ++i) {
    out[i] = std::exp((in[i] - top) * beta);
    tg_add_to_sum(&sum, out[i]);
  }
  const float total = tg_end_sum(sum);
  for (int64_t i = 0; i < count; ++i) out[i] /= total;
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
  const tg_multiplier to_real = c_multiplier(op.multiplier);
  const tg_log_row sum = tg_log_row_of(row.denominator, to_real, c_multiplier(*op.logarithm));
  for (int64_t i = 0; i < count; ++i) {
    out[i] =
        tg_log_softmax_output(in[i] + 128 - static_cast<int32_t>(row.top_from_least), sum, to_real);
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
      tg_softmax_row_int16(c_multiplier(op.multiplier),
                           graph.input(node, 1).data.template as<int16_t>().data(),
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
