#include <algorithm>

#include "graph/quantization.h"
#include "import/onnx/ops/table.h"

// Each QOperator is a plain operator between a DequantizeLinear and a QuantizeLinear.
namespace tegula::onnx {
namespace {

using enum DType;

// The inputs of a QOperator come in threes: integers, scale and zero point.
class QOperator {
 public:
  explicit QOperator(const Operator& op) : op_(op) { op_.inputs.resize(op.inputs.size() + 2); }

  Operand real(size_t i, int64_t axis = 0) const {
    return op_.call("DequantizeLinear", {op_.operand(i), op_.operand(i + 1), op_.inputs[i + 2]},
                    {{"axis", setting({axis})}})[0];
  }

  // Its scale is the product of those of inputs 0 and 3.
  std::optional<Operand> bias(size_t i) const {
    if (!op_.has_input(i)) return std::nullopt;
    return op_.call("DequantizeLinear", {op_.operand(i), op_.input(1) * op_.input(4)},
                    {{"axis", setting({-1})}})[0];
  }

  // Lowers the plain operator `name` and quantizes its result. `scale` is the index of the input
  // that holds the result's scale.
  Results through(std::string_view name, Inputs inputs, size_t scale) const {
    Operator plain = op_;
    plain.inputs = std::move(inputs);
    plain.target.reset();
    const auto& lower = lowerings().find(name)->second.lower;
    if (!op_.has_input(scale)) return lower(plain);

    Operator last = quantizer(scale);
    plain.target = fixed_quantization(last);
    last.inputs[0] = lower(plain)[0];
    return op_.call("QuantizeLinear", last.inputs);
  }

  // The QuantizeLinear of the result, with its data input still unset.
  Operator quantizer(size_t scale) const {
    Operator last{op_.scope, op_.opset, {std::nullopt, op_.operand(scale), op_.inputs[scale + 1]}};
    if (!last.has_input(2)) {
      const Operand& steps = op_.operand(scale == 0 ? 2 : 0);
      last.inputs[2] = Operand(number(steps.plain().stored(), 0)).typed(steps.source_type());
    }
    return last;
  }

 private:
  Operator op_;
};

Lowering of_one(std::string_view name, std::string_view attributes = "") {
  return {[=](const Operator& op) -> Results {
            Operator own = op;
            own.attributes["is_qlinear"] = setting({1});
            own.opset = op.integer("opset", op.opset);
            const QOperator q(own);
            if (!op.flag("channels_last")) return q.through(name, {q.real(0)}, 3);
            const Operand last = q.real(0);
            const Operand result =
                q.through(name, {last.transposed(Operand::channels_last(last.rank()))}, 3)[0];
            Shape back = Operand::same_places(last.rank());
            std::rotate(back.begin() + 1, back.begin() + 2, back.end());
            return result.transposed(back);
          },
          attributes};
}

// ONNX Runtime has a special kernel for an operand that is broadcast along the last axis, and swaps
// the operands so that this one comes second.
bool takes_first_as_second(const Operand& a, const Operand& b) {
  const int64_t rank = std::max(a.rank(), b.rank());
  for (int64_t back = 1; back <= rank; ++back) {
    const int64_t first = back <= a.rank() ? a.size(-back) : 1;
    if (first > 1 || (back <= b.rank() && b.size(-back) > 1)) return first == 1;
  }
  return true;
}

// ONNX Runtime defines QLinearAdd and QLinearMul, so the order of its roundings decides each tie.
Binary::Scaling fused_scaling(Binary::Kind kind, const Value& a, const Value& b,
                              const Value& result) {
  const auto offset = [](const Value& x) { return x.is_unsigned ? 128 : 0; };
  const auto zero = [&](const Value& x) { return static_cast<float>(x.zero_point + offset(x)); };
  const auto term = [&](float real, const Value& x) {
    return Multiplier{float32_multiplier(real).fraction, offset(x)};
  };
  if (kind == Binary::Kind::kMultiply) {
    return {.multipliers = {term(a.scale * b.scale / result.scale, a), term(0, b),
                            term(zero(result), result)},
            .rounding = Rounding::kFused};
  }
  const float first = a.scale / result.scale;
  const float second = b.scale / result.scale;
  const float rest = zero(result) - std::fma(first, zero(a), second * zero(b));
  return {.multipliers = {term(first, a), term(second, b), term(rest, result)},
          .rounding = Rounding::kFused};
}

Operand fused(Binary::Kind kind, const Operand& a, const Operand& b, const Value& like) {
  const Binary op{kind, fused_scaling(kind, a.stored(), b.stored(), like)};
  std::vector<Operand> both = aligned({a, b});
  std::vector<Value> inputs = {both[0].stored(), both[1].stored()};
  for (const size_t i : {0, 1}) {
    if (!both[i].is_computed() || both[1 - i].is_computed() || inputs[1 - i].elements() != 1)
      continue;
    inputs[i] = all_values(inputs[i]);
    inputs[1 - i] = reshape(inputs[1 - i], {});
    return {look_up(both[i].stored(), apply(op, inputs, like)), both[i].places()};
  }
  return {apply(op, inputs, like), both[0].places()};
}

Lowering of_two(std::string_view name, Binary::Kind kind) {
  return {[=](const Operator& op) -> Results {
    const QOperator q(op);
    const Operand a = q.real(0);
    const Operand b = q.real(3, -1);
    const std::optional<Value> like = fixed_quantization(q.quantizer(6));
    if (!like || like->type != kInt8 || !a.is_8_bit() || !b.is_8_bit())
      return q.through(name, {a, b}, 6);
    return takes_first_as_second(a, b) ? fused(kind, b, a, *like) : fused(kind, a, b, *like);
  }};
}

Results lower_quantized_matmul(const Operator& op) {
  const QOperator q(op);
  return q.through("MatMul", {q.real(0, -2), q.real(3, -1)}, 6);
}

Results lower_conv(const Operator& op) {
  const QOperator q(op);
  return q.through("Conv", {q.real(0), q.real(3), q.bias(8)}, 6);
}

Results lower_quantized_gemm(const Operator& op) {
  Operator scaled = op;
  scaled.attributes["beta"] = real_setting(op.real("alpha", 1));
  const QOperator q(scaled);
  return q.through("Gemm", {q.real(0), q.real(3, op.flag("transB") ? 0 : 1), q.bias(6)}, 7);
}

Results lower_quantized_concat(const Operator& op) {
  const QOperator q(op);
  Inputs parts;
  for (size_t i = 2; i < op.inputs.size(); i += 3) parts.emplace_back(q.real(i));
  return q.through("Concat", parts, 0);
}

}  // namespace

Lowerings qoperator_lowerings() {
  return {
      {"QLinearConv", {lower_conv, "auto_pad dilations group kernel_shape pads strides"}},
      {"QLinearMatMul", {lower_quantized_matmul}},
      // ONNX Runtime's quantizer writes these too.
      {"com.microsoft.QGemm", {lower_quantized_gemm, "alpha transA transB"}},
      {"com.microsoft.QLinearAdd", of_two("Add", Binary::Kind::kAdd)},
      {"com.microsoft.QLinearAveragePool",
       of_one("AveragePool",
              "auto_pad ceil_mode channels_last count_include_pad dilations kernel_shape pads "
              "strides")},
      {"com.microsoft.QLinearConcat", {lower_quantized_concat, "axis"}},
      {"com.microsoft.QLinearGlobalAveragePool", of_one("GlobalAveragePool", "channels_last")},
      {"com.microsoft.QLinearLeakyRelu", of_one("LeakyRelu", "alpha")},
      {"com.microsoft.QLinearMul", of_two("Mul", Binary::Kind::kMultiply)},
      {"com.microsoft.QLinearSigmoid", of_one("Sigmoid")},
      {"com.microsoft.QLinearSoftmax", of_one("Softmax", "axis opset")},
  };
}

}  // namespace tegula::onnx
