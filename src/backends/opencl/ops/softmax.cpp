#include "backends/opencl/ops/ops.h"
#include "graph/quantization.h"

namespace tegula::opencl {
namespace {

constexpr const char* kFindTop = R"($START
  in += row * length, out += row * length;
  $VALUE top = in[0];
  $EACH top = in[i] > top ? in[i] : top;
  $JOIN($VALUE, $TEAM, shared, top, other > top ? other : top);)";

constexpr const char* kFloat = R"($FIND_TOP
  tg_float_sum sum = tg_begin_sum(length);
  $EACH tg_add_to_sum(&sum, out[i] = exp((in[i] - top) * beta));
  float total = tg_end_sum(sum);
  $JOIN(float, $TEAM, shared, total, total + other);
  $EACH out[i] /= total;
)";

// No term is negative, so the sum saturates alike in any order.
constexpr const char* kInt8 = R"($FIND_TOP
  int sum = 0;
  $EACH sum = tg_softmax_accumulate(sum, numerators[top - in[i]]);
  $JOIN(int, $TEAM, shared, sum, min((uint)sum + other, (uint)INT_MAX));
#if $IS_LOGARITHM
  const tg_multiplier forth = {fraction, exponent}, back = {back_fraction, back_exponent};
  const tg_log_row terms = tg_log_row_of(sum, forth, back);
  $EACH out[i] = tg_log_softmax_output(in[i] - top, terms, forth);
#else
  const tg_reciprocal scale = tg_reciprocal_of(sum);
  $EACH out[i] = tg_softmax_output(numerators[top - in[i]], scale, 8 * sizeof *out);
#endif
)";

constexpr const char* kInt16 = R"($FIND_TOP
  const tg_multiplier to_curve = {fraction, exponent};
  uint sum = 0;
  $EACH sum += out[i] = tg_int16_numerator(to_curve, exp_curve, in[i] - top);
  $JOIN(uint, $TEAM, shared, sum, sum + other);
  const tg_reciprocal scale = tg_int16_reciprocal(inverse_curve, sum);
  $EACH out[i] = tg_int16_share(out[i], scale);
)";

}  // namespace

Result<Work> generate(const Softmax& op, const Site& site) {
  const Tensor& input = site.input();
  const Multiplier back = op.logarithm.value_or(Multiplier());
  Kernel kernel = team_kernel(input.type == DType::kInt8    ? kInt8
                              : input.type == DType::kInt16 ? kInt16
                                                            : kFloat,
                              site, input.elements() / input.channels(), input.channels());
  site.add_input(kernel, "in");
  kernel.writes("out", site.output().type, site.node.outputs[0])
      .real("beta", op.beta)
      .ints({{"fraction", op.multiplier.fraction},
             {"exponent", op.multiplier.exponent},
             {"back_fraction", back.fraction},
             {"back_exponent", back.exponent}})
      .with({{"FIND_TOP", kFindTop},
             {"VALUE", input.type == DType::kFloat32 ? "float" : "int"},
             {"IS_LOGARITHM", op.logarithm.has_value()}});
  if (input.type == DType::kInt16) {
    site.add_input(kernel, "exp_curve", 1);
    site.add_input(kernel, "inverse_curve", 2);
  } else if (input.type == DType::kInt8) {
    const std::array numerators = softmax_numerators(op);
    kernel.table("numerators", DType::kInt32,
                 Bytes(std::vector(numerators.begin(), numerators.end())));
  }
  return Work{kernel};
}

}  // namespace tegula::opencl
