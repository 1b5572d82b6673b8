#include <algorithm>

#include "import/tflite/ops/table.h"
#include "import/tflite/scaling.h"

namespace tegula::tflite {
namespace {

using enum Reduce::Kind;

Value scaled_sum(const Operator& op, const Shape& axes, bool is_mean) {
  const Value input = op.input();
  const Value output = quantized(op.output());
  int64_t count = 1;
  for (const int64_t axis : axes) count *= input.shape[axis];
  return apply(
      Reduce{axes, mean_multiplier(input.scale, output.scale, is_mean && count > 0 ? count : 1)},
      {input}, output);
}

// TFLite skips NaN in a maximum or a minimum. But over all axes it starts from the first value, and
// nothing replaces a NaN there.
Value plain_reduction(Reduce::Kind kind, const Value& input, const Shape& axes) {
  if (!input.is_float() || (kind != kMax && kind != kMin)) return reduce(kind, input, axes);
  Value result = apply(Reduce{.axes = axes, .kind = kind, .skips_nan = true}, {input}, input);
  if (std::ssize(axes) < input.rank()) return result;
  const Binary choice{.kind = kind == kMax ? Binary::Kind::kMaximum : Binary::Kind::kMinimum,
                      .only_compares = true};
  return apply(choice, {result, take(input, std::vector(axes.size(), Run{0, 1}))}, input);
}

void lower_reduction(const Operator& op, Reduce::Kind kind) {
  const Value input = op.input();
  const Shape axes = sorted_axes(input, op.integers(1, "axes"));
  if (input.is_quantized() && kind == kProduct) refuse("its quantized form is not supported");
  // TFLite adds the stored values of int16, and scales only their mean.
  const bool scales =
      input.is_quantized() && (kind == kMean || (kind == kSum && (input.type == DType::kInt8 ||
                                                                  op.follows(Numerics::kTflm))));
  const Value result =
      scales ? scaled_sum(op, axes, kind == kMean) : plain_reduction(kind, input, axes);
  if (op.options<file::ReducerOptions>().keep_dimensions()) return op.produce(result);
  Shape shape;
  for (int64_t axis = 0; axis < input.rank(); ++axis) {
    if (std::ranges::count(axes, axis) == 0) shape.push_back(input.shape[axis]);
  }
  op.produce(reshape(result, shape));
}

void lower_cumsum(const Operator& op) {
  const auto& options = op.options<file::CumsumOptions>();
  if (op.input().is_quantized()) refuse("its quantized form is not supported");
  op.produce(accumulate(Binary::Kind::kAdd, op.input(), op.integer(1, "axis"),
                        options.is_exclusive(), options.is_reversed()));
}

}  // namespace

Lowerings reduction_lowerings() {
  const auto reduction = [](Reduce::Kind kind) {
    return [=](const Operator& op) { lower_reduction(op, kind); };
  };
  return {
      {"CUMSUM", lower_cumsum},
      {"MEAN", reduction(kMean)},
      {"REDUCE_ALL", reduction(kMin)},
      {"REDUCE_ANY", reduction(kMax)},
      {"REDUCE_MAX", reduction(kMax)},
      {"REDUCE_MIN", reduction(kMin)},
      {"REDUCE_PROD", reduction(kProduct)},
      {"SUM", reduction(kSum)},
  };
}

}  // namespace tegula::tflite
