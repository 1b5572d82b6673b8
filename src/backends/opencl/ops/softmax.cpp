#include "backends/opencl/ops/ops.h"
#include "graph/quantization.h"

namespace tegula::opencl {
namespace {

// Each work item computes one row.
constexpr std::string_view kStart = R"(
  in += id * $LENGTH, out += id * $LENGTH;
  $TYPE top = in[0];
  for (int i = 1; i < $LENGTH; ++i) top = in[i] > top ? in[i] : top;)";

constexpr std::string_view kFloat = R"($START
  tg_float_sum sum = tg_begin_sum($LENGTH);
  for (int i = 0; i < $LENGTH; ++i) tg_add_to_sum(&sum, out[i] = exp((in[i] - top) * $BETA));
  const float total = tg_end_sum(sum);
  for (int i = 0; i < $LENGTH; ++i) out[i] /= total;
)";

constexpr std::string_view kInt8 = R"($START
  int sum = 0;
  for (int i = 0; i < $LENGTH; ++i) sum = tg_softmax_accumulate(sum, numerators[top - in[i]]);
  $EPILOGUE
)";

constexpr std::string_view kShares = R"(const tg_reciprocal scale = tg_reciprocal_of(sum);
  for (int i = 0; i < $LENGTH; ++i) out[i] = tg_softmax_output(numerators[top - in[i]], scale, $BITS);)";

constexpr std::string_view kLogarithms = R"(const tg_multiplier forth = $MULTIPLIER, back = $BACK;
  const tg_log_row row = tg_log_row_of(sum, forth, back);
  for (int i = 0; i < $LENGTH; ++i) out[i] = tg_log_softmax_output(in[i] - top, row, forth);)";

constexpr std::string_view kInt16 = R"(
  const tg_multiplier to_curve = $MULTIPLIER;
  tg_softmax_row_int16(to_curve, exp_curve, inverse_curve, in + id * $LENGTH, out + id * $LENGTH, $LENGTH);
)";

std::string braced(Multiplier multiplier) {
  return fmt::format("{{{}, {}}}", multiplier.fraction, multiplier.exponent);
}

}  // namespace

Result<Work> generate(const Softmax& op, const Site& site) {
  const Tensor& input = site.input();
  Kernel kernel{{site.reads("in"), site.writes()}, "", input.elements() / input.channels()};
  if (input.type == DType::kInt16) {
    kernel.arguments.push_back(site.reads("exp_curve", 1));
    kernel.arguments.push_back(site.reads("inverse_curve", 2));
  } else if (input.type == DType::kInt8) {
    const std::array numerators = softmax_numerators(op);
    kernel.arguments.push_back(
        table("numerators", "int", std::vector(numerators.begin(), numerators.end())));
  }
  kernel.body = filled(input.type == DType::kInt8    ? kInt8
                       : input.type == DType::kInt16 ? kInt16
                                                     : kFloat,
                       {{"START", std::string(kStart)},
                        {"TYPE", type_name(input.type)},
                        {"LENGTH", input.channels()},
                        {"BETA", literal(op.beta)},
                        {"EPILOGUE", std::string(op.logarithm ? kLogarithms : kShares)},
                        {"BITS", 8 * size_of(site.output().type)},
                        {"MULTIPLIER", braced(op.multiplier)},
                        {"BACK", braced(op.logarithm.value_or(Multiplier()))}});
  return Work{kernel};
}

}  // namespace tegula::opencl
