// FakeQuantize gives 8-bit integers where its limits allow, and otherwise computes in floats.

#include <algorithm>

#include "import/onnx/scope.h"
#include "import/openvino/ops/table.h"

namespace tegula::openvino {
namespace {

std::optional<double> only_limit(Op op, size_t input) {
  if (op.operand(input).is_computed() || op.operand(input).stored().elements() != 1)
    return std::nullopt;
  return number_of(op.input(input));
}

// The int8 whose lowest values are the levels from one input's limit to the next's, if 0 is a
// level.
std::optional<Value> steps_between(Op op, size_t input) {
  constexpr double kMostShift = 1.0 / 256;  // Of a step. Limits are rounded when they are saved.
  if (op.scope.keeps_float_products()) return std::nullopt;
  const int64_t levels = op.integer("levels");
  const std::optional<double> low = only_limit(op, input);
  const std::optional<double> high = only_limit(op, input + 1);
  if (!low || !high || (levels != 255 && levels != 256)) return std::nullopt;
  const auto scale = static_cast<float>((*high - *low) / static_cast<double>(levels - 1));
  const double zero = std::round(-*low / scale);
  if (!std::isnormal(scale) || scale < 0 || zero < 0 || zero > 255 ||
      std::abs(*low / scale + zero) > kMostShift)
    return std::nullopt;
  return kind(DType::kInt8, scale, static_cast<int32_t>(zero) - 128);
}

std::optional<Value> quantization_of(Op op) {
  return op.integer("levels") == 256 && steps_between(op, 3) ? steps_between(op, 1) : std::nullopt;
}

Value in_floats(Op op) {
  using enum Binary::Kind;
  const Value x = op.input();
  const Value steps = number(x, static_cast<double>(op.integer("levels") - 1));
  const Value fraction = clamp((x - op.input(1)) / (op.input(2) - op.input(1)), {0, 1});
  // The input's limits may be equal, or the wrong way round.
  const Value is_ordered = binary(kLessEqual, op.input(1), op.input(2));
  Value safe = select(binary(kLessEqual, x, binary(kMinimum, op.input(1), op.input(2))),
                      number(x, 0), fraction);
  if (!is_ordered.is_constant() || std::ranges::count(is_ordered.data.span(), 0) > 0)
    safe = select(binary(kLess, binary(kMaximum, op.input(1), op.input(2)), x), number(x, 1), safe);
  return unary(Unary::Kind::kRound, safe * steps) / steps * (op.input(4) - op.input(3)) +
         op.input(3);
}

Results lower_fake_quantize(Op op) {
  const std::optional<Value> from = steps_between(op, 1);
  const std::optional<Value> to = steps_between(op, 3);
  Operand x = op.operand();
  if (!from || !to || !x.is_computed() || (!x.is_real() && x.stored().type != DType::kFloat32))
    return in_floats(op);
  const auto with = [&](std::string_view name, const Operand& own, const Value& like) {
    return op.inner().call(name, {own, number(kind(DType::kFloat32), like.scale),
                                  number(kind(DType::kInt8), like.zero_point)})[0];
  };
  if (op.integer("levels") == 255)
    x = x.plain().with(clamp(x.plain().stored(), {.high = static_cast<float>(*only_limit(op, 2))}));
  for (size_t i = 1; i < 5; ++i) x = x.with_rank(op.operand(i).rank());
  return with("DequantizeLinear", with("QuantizeLinear", x, *from), *to)
      .typed(op.operand().source_type());
}

}  // namespace

Lowerings fake_quantize_layers() {
  return {{"FakeQuantize", {lower_fake_quantize, "auto_broadcast levels", false, quantization_of}}};
}

}  // namespace tegula::openvino
