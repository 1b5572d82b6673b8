#include "backends/opencl/ops/products.h"

namespace tegula::opencl {
namespace {

constexpr std::string_view kReduce = R"(
  in += $FIRST;
  $TOTAL sum = $START;
  for (int i = 0; i < $COUNT; ++i) {
    const $TOTAL value = in[$NEXT];
    sum = $STEP;
  }
  out[id] = $FINISH;
)";

}  // namespace

Result<Work> generate(const Reduce& op, const Site& site) {
  using enum Reduce::Kind;
  const Tensor& input = site.input();
  const Tensor& output = site.output();
  const bool is_float = input.type == DType::kFloat32;
  if (op.kind == kScaledSum) TG_TRY(site.needs(op.rounding));
  const int64_t count = input.elements() / output.elements();
  Shape reduced(input.shape.size(), 1);
  for (const int64_t axis : op.axes) reduced[axis] = input.shape[axis];
  const bool chooses = op.kind == kMax || op.kind == kMin;
  const std::string fraction = std::to_string(op.multiplier.fraction);
  const Fields fields = {
      {"FIRST", offset_at("id", output.shape, strides_of(input.shape))},
      {"NEXT", offset_at("i", reduced, strides_of(input.shape))},
      {"TOTAL", is_float ? "float" : "long"},
      {"WRAPPING", is_float ? "float" : "ulong"},
      {"COUNT", count},
      {"START", chooses ? "in[0]"
                : op.kind == kProduct
                    ? "1"
                    : fmt::format("{}L", op.kind == kScaledSum ? -count * input.zero_point : 0)},
      {"STEP", op.kind == kMax       ? "sum > value ? sum : value"
               : op.kind == kMin     ? "sum < value ? sum : value"
               : op.kind == kProduct ? "($WRAPPING)sum * value"
                                     : "($WRAPPING)sum + value"},
      {"FINISH", op.kind == kScaledSum ? Finish{output, {}, op.rounding}.of_sum(
                                             fraction, std::to_string(op.multiplier.exponent))
                 : op.kind == kMean ? "sum / $COUNT"
                                    : "sum"}};
  return Work{{{site.reads("in"), site.writes()}, filled(kReduce, fields), output.elements()}};
}

}  // namespace tegula::opencl
