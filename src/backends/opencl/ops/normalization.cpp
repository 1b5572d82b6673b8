#include "backends/opencl/ops/ops.h"

namespace tegula::opencl {
namespace {

constexpr const char* kNormalization = R"($START
  in += row * length, out += row * length;
  float mean = 0;
#if $SUBTRACTS_MEAN
  tg_float_sum sum = tg_begin_sum(length);
  $EACH tg_add_to_sum(&sum, in[i]);
  mean = tg_end_sum(sum);
  $JOIN(float, $TEAM, shared, mean, mean + other);
  mean = TG_DIVIDE(mean, (float)length);
#endif
  tg_float_sum squares = tg_begin_sum(length);
  $EACH tg_add_to_sum(&squares, (in[i] - mean) * (in[i] - mean));
  float spread = tg_end_sum(squares);
  $JOIN(float, $TEAM, shared, spread, spread + other);
  const float inverse = 1 / sqrt(spread / length + epsilon);
  $EACH out[i] = (in[i] - mean) * inverse * scale[i]$PLUS_BIAS;
)";

}  // namespace

Work normalization(const Composite& composite, const Site& site) {
  const auto& op = std::get<Normalization>(composite.op);
  const int64_t length = site.graph.tensors[composite.inputs[1]].elements();
  const bool has_bias = composite.inputs.size() > 2;
  Kernel kernel = team_kernel(kNormalization, site,
                              site.graph.tensors[composite.output].elements() / length, length);
  kernel.reads("in", DType::kFloat32, composite.inputs[0])
      .reads("scale", DType::kFloat32, composite.inputs[1])
      .writes("out", DType::kFloat32, composite.output)
      .real("epsilon", op.epsilon)
      .with({{"SUBTRACTS_MEAN", op.subtracts_mean}, {"PLUS_BIAS", has_bias ? " + bias[i]" : ""}});
  if (has_bias) kernel.reads("bias", DType::kFloat32, composite.inputs[2]);
  return {kernel};
}

}  // namespace tegula::opencl
