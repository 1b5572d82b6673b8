#include "embedded/rounding.h"
#include "import/tflite/ops/table.h"

namespace tegula::tflite {
namespace {

Value quantize_along_axis(const Value& input, const Value& output) {
  const auto [scales, zero_points] = along_axis(output, input.rank());
  const Value steps =
      apply(Convert{Convert::Kind::kQuantize}, {input / scales}, kind(DType::kInt16, 1));
  const IntegerRange range = range_of(output.type);
  return apply(Convert{},
               {binary(Binary::Kind::kAdd, cast(steps, input), zero_points,
                       {static_cast<float>(range.low), static_cast<float>(range.high)})},
               output);
}

void lower_quantize(const Operator& op) {
  const Value input = op.input();
  if (input.is_float() && !op.output().scales.empty())
    return op.produce(quantize_along_axis(input, op.output()));
  const Value output = quantized(op.output());
  if (input.is_float())
    return op.produce(apply(Convert{Convert::Kind::kQuantize}, {input}, output));
  const Multiplier multiplier =
      multiplier_for(static_cast<double>(quantized(input).scale) / output.scale);
  if (input.type == DType::kInt32) {
    return op.produce(requantize_sums(input - number(input, input.zero_point), multiplier, output));
  }
  op.produce(look_up(input, tabulate(input, output, [&](int32_t stored) {
                       return int64_t{tg_rescale(stored - input.zero_point, multiplier.fraction,
                                                 multiplier.exponent)} +
                              output.zero_point;
                     })));
}

void lower_cast(const Operator& op) {
  const Value input = op.input();
  const Value output = op.output();
  if (input.is_empty()) return op.produce(cast(input, output));
  if (op.gives_float16())
    return op.produce(unary(Unary::Kind::kRoundToFloat16, cast(input, output)));
  // TFLite saturates a float in every integer type but int8, where it wraps.
  if (!input.is_float() || output.is_float() ||
      (output.type == DType::kInt8 && !output.is_unsigned)) {
    return op.produce(cast(input, output));
  }
  const Value like =
      output.is_unsigned ? kind(DType::kUInt8, output.scale, output.zero_point + 128) : output;
  op.produce(to_signed(apply(Convert{Convert::Kind::kSaturatingCast}, {input}, like)));
}

}  // namespace

Lowerings conversion_lowerings() {
  return {
      {"CAST", lower_cast},
      // Constants are made dense, and float16 is widened to float32, when they are read.
      {"DENSIFY", [](const Operator& op) { op.produce(op.constant(0, "values")); }},
      {"DEQUANTIZE", [](const Operator& op) { op.produce(dequantize(op.input_with_scales())); }},
      {"QUANTIZE", lower_quantize},
  };
}

}  // namespace tegula::tflite
