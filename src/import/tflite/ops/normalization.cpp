#include "import/tflite/ops/table.h"
#include "import/tflite/scaling.h"

namespace tegula::tflite {
namespace {

using enum DType;
using enum Reduce::Kind;
using enum Unary::Kind;

void expect_output(const Operator& op, int steps, int32_t zero_point) {
  const Value output = op.output();
  if (output.zero_point != zero_point ||
      std::abs(output.scale * static_cast<float>(steps) - 1) > 0.001F) {
    refuse("its output must have scale 1/{} and zero point {}", steps,
           zero_point + (output.is_unsigned ? 128 : 0));
  }
}

void lower_softmax(const Operator& op) {
  const Value input = op.input();
  const Value output = op.output();
  const float beta = op.options<file::SoftmaxOptions>().beta();
  if (!std::isfinite(beta) || beta <= 0) refuse("its beta is {}", beta);
  if (input.is_float()) return op.produce(apply(Softmax{.beta = beta}, {input}, output));
  if (input.type != kInt16) {
    if (output.type == kInt8 && !output.is_unsigned) expect_output(op, 256, INT8_MIN);
    return op.produce(
        apply(Softmax{softmax_multiplier(quantized(input).scale, beta)}, {input}, output));
  }
  expect_output(op, 32768, 0);
  std::vector<Value> operands = {input};
  for (const std::vector<int16_t>& points :
       int16_softmax_curves(op.follows(Numerics::kTflm) ? Numerics::kTflm : Numerics::kTflite))
    operands.push_back(integer_list({points.begin(), points.end()}, kInt16));
  const double step = op.ratio(quantized(input).scale, beta, 1);
  op.produce(apply(Softmax{multiplier_for(step / kInt16SoftmaxStep)}, operands, output));
}

void lower_log_softmax(const Operator& op) {
  const Value input = op.input();
  if (input.is_float()) return op.produce(log_softmax(input));
  expect_output(op, 16, INT8_MAX);
  const Multiplier forth = softmax_multiplier(quantized(input).scale, 1);
  const Multiplier back = multiplier_for(std::ldexp(1, 31 - forth.exponent) / forth.fraction);
  op.produce(apply(Softmax{forth, 1, back}, {input}, op.output()));
}

void lower_l2_normalization(const Operator& op) {
  const Value x = op.input();
  if (x.is_float()) return op.produce(x / unary(kSqrt, reduce(kSum, x * x, {-1}), {.low = 1e-6F}));
  expect_output(op, 128, 0);
  op.produce(apply(L2Normalize{x.is_unsigned}, {x}, op.output()));
}

void lower_response_normalization(const Operator& op) {
  const auto& options = op.options<file::ResponseNormOptions>();
  const Value x = op.input();
  const int64_t radius = std::clamp<int64_t>(options.radius(), 0, x.channels());
  op.produce(normalize_response(x, {.size = 2 * radius + 1, .before = radius, .after = radius},
                                options.alpha(), options.bias(), options.beta()));
}

// Circle has channels last at rank 4, and in the middle at rank 3.
void lower_instance_norm(const Operator& op) {
  const auto& options = op.options<file::InstanceNormOptions>();
  const Value x = op.input();
  const bool is_map = x.rank() != 3;
  x.expect_rank(is_map ? 4 : 3);
  const Shape shape = is_map ? Shape{-1} : Shape{-1, 1};
  const Value standard = standardize(x, is_map ? Shape{1, 2} : Shape{2}, options.epsilon());
  op.produce(activate(standard * reshape(op.input(1), shape) + reshape(op.input(2), shape),
                      options.activation()));
}

void lower_rms_norm(const Operator& op) {
  const Value x = op.input();
  const float epsilon = op.options<file::RmsNormOptions>().epsilon();
  const Value scale = op.input(1);
  const Value result = x * unary(kRsqrt, reduce(kMean, x * x, {-1}) + number(x, epsilon)) * scale;
  op.produce(scale.elements() == x.channels() && scale.channels() == x.channels()
                 ? as_composite(Normalization{false, epsilon}, {x, scale}, result)
                 : result);
}

}  // namespace

Lowerings normalization_lowerings() {
  return {
      {"INSTANCE_NORM", lower_instance_norm},
      {"L2_NORMALIZATION", lower_l2_normalization},
      {"LOCAL_RESPONSE_NORMALIZATION", lower_response_normalization},
      {"LOG_SOFTMAX", lower_log_softmax},
      {"RMS_NORM", lower_rms_norm},
      {"SOFTMAX", lower_softmax},
  };
}

}  // namespace tegula::tflite
