#include <algorithm>

#include "import/openvino/ops/table.h"

// Functions of elements, normalisations and matrix products.
namespace tegula::openvino {
namespace {

Results lower_divide(Op op) {
  if (op.operand().plain().stored().is_float() || !op.flag("m_pythondiv", true))
    return op.call("Div", op.inputs);
  return binary(Binary::Kind::kFloorDivide, op.input(0), op.input(1));
}

Results lower_prelu(Op op) {
  Operand slopes = op.operand(1);
  if (slopes.rank() == 1 && op.operand().rank() > 1 && slopes.size(0) == op.operand().size(1)) {
    slopes = slopes.reshaped(joined({-1}, Shape(op.operand().rank() - 2, 1)));
  }
  return op.call("PRelu", {op.operand(), slopes});
}

Results lower_matmul(Op op) {
  Inputs both;
  for (const size_t i : {0, 1}) {
    Shape axes = Operand::same_places(op.operand(i).rank());
    if (axes.size() > 1 && op.flag(i == 0 ? "transpose_a" : "transpose_b"))
      std::swap(axes.back(), axes[axes.size() - 2]);
    both.emplace_back(op.operand(i).transposed(axes));
  }
  return op.call("MatMul", both);
}

Results lower_mvn(Op op) {
  const Operand x = op.operand().plain();
  const int64_t first = op.flag("across_channels") ? 1 : 2;
  Shape axes = op.has_input(1) ? op.list(1, "axes") : Operand::same_places(x.rank());
  if (!op.has_input(1)) std::erase_if(axes, [&](int64_t axis) { return axis < first; });
  const float epsilon = op.real("eps", 0);
  if (op.flag("normalize_variance") && lowered(op.text("eps_mode", "")) == "outside_sqrt") {
    return op.call("MeanVarianceNormalization", {x},
                   {{"axes", setting(axes)}, {"epsilon", real_setting(epsilon)}});
  }
  for (int64_t& axis : axes) axis = x.place(axis);
  return x.with(op.flag("normalize_variance")
                    ? standardize(x.stored(), axes, epsilon)
                    : x.stored() - reduce(Reduce::Kind::kMean, x.stored(), axes));
}

Results lower_normalize_l2(Op op) {
  const Operand squares = op.call("ReduceSumSquare", op.inputs)[0];
  const Value epsilon = number(squares.stored(), op.real("eps", 0));
  const Binary::Kind guard =
      lowered(op.text("eps_mode", "add")) == "max" ? Binary::Kind::kMaximum : Binary::Kind::kAdd;
  return op.call(
      "Mul", {op.operand(),
              squares.with(unary(Unary::Kind::kRsqrt, binary(guard, squares.stored(), epsilon)))});
}

Results lower_lrn(Op op) {
  if (op.list(1, "axes") != Shape{1}) refuse("it normalises along other axes than the channels");
  if (op.integer("size") % 2 == 0) refuse("an even size is not supported");
  return op.call("LRN", {op.operand()}, op.attributes);
}

Results lower_fake_quantize(Op op) {
  const Value x = op.input();
  const Value steps = number(x, static_cast<double>(op.integer("levels") - 1));
  const Value fraction = clamp((x - op.input(1)) / (op.input(2) - op.input(1)), {0, 1});
  const Value safe =
      select(binary(Binary::Kind::kLessEqual, x, op.input(1)), number(x, 0), fraction);
  return unary(Unary::Kind::kRound, safe * steps) / steps * (op.input(4) - op.input(3)) +
         op.input(3);
}

Results lower_round(Op op) {
  if (op.text("mode", "half_to_even") != "half_to_even") refuse("only ties to even are supported");
  return op.call("Round", op.inputs);
}

// Version 1 has the data third.
Results lower_batch_norm(Op op) {
  Inputs inputs = op.inputs;
  if (op.operand(0).rank() < op.operand(2).rank())
    std::rotate(inputs.begin(), inputs.begin() + 2, inputs.begin() + 3);
  return op.call("BatchNormalization", inputs, op.attributes);
}

Results lower_attention(Op op) {
  Attributes settings = {{"is_causal", flag_setting(op.flag("causal"))}};
  if (op.has_input(4)) settings["scale"] = real_input(op, 4);
  if (op.has_input(5) || op.operand().rank() > 4)
    refuse("sinks, and more than two batch axes, are not supported");
  Inputs inputs = {op.operand(0).with_rank(4), op.operand(1).with_rank(4),
                   op.operand(2).with_rank(4)};
  if (op.has_input(3) && op.operand(3).rank() > 0 && !op.flag("causal"))
    inputs.push_back(op.inputs[3]);
  const Operand result = op.call("Attention", inputs, settings)[0];
  const Shape shape = result.shape();
  return result.reshaped({shape.end() - op.operand().rank(), shape.end()});
}

}  // namespace

Lowerings arithmetic_layers() {
  return {
      {"BatchNormInference", {lower_batch_norm, "epsilon"}},
      {"Clamp", same_as("Clip", "max min")},
      {"Convert",
       {[](Op op) { return converted(op, op.operand(), "destination_type"); }, "destination_type"}},
      {"ConvertLike", same_as("CastLike")},
      {"CumSum", same_as("CumSum", "exclusive reverse")},
      {"Divide", {lower_divide, "auto_broadcast m_pythondiv"}},
      {"Elu", same_as("Elu", "alpha")},
      {"FakeQuantize", {lower_fake_quantize, "auto_broadcast levels"}},
      {"Gelu",
       {[](Op op) {
          return op.call(
              "Gelu", op.inputs,
              {{"approximate", text_setting(lowered(op.text("approximation_mode", "erf")))}});
        },
        "approximation_mode"}},
      {"GroupNormalization", same_as("GroupNormalization", "epsilon num_groups")},
      {"HSigmoid", {[](Op op) {
         return op.call("HardSigmoid", op.inputs, {{"alpha", real_setting(1.0F / 6)}});
       }}},
      {"HardSigmoid", {[](Op op) {
         return op.call("HardSigmoid", op.inputs,
                        {{"alpha", real_input(op, 1)}, {"beta", real_input(op, 2)}});
       }}},
      {"LRN", {lower_lrn, "alpha beta bias size"}},
      {"LogSoftmax", same_as("LogSoftmax", "axis")},
      {"MVN", {lower_mvn, "across_channels eps eps_mode normalize_variance"}},
      {"MatMul", {lower_matmul, "transpose_a transpose_b"}},
      {"Mod",
       {[](Op op) {
          return op.call("Mod", op.inputs, {{"fmod", flag_setting(true)}});
        },
        "auto_broadcast"}},
      {"NormalizeL2", {lower_normalize_l2, "eps eps_mode"}},
      {"NotEqual", same_as("Xor", "auto_broadcast")},
      {"PReLU", {lower_prelu}},
      {"Round", {lower_round, "mode"}},
      {"ScaledDotProductAttention", {lower_attention, "causal"}},
      {"Selu", {[](Op op) {
         return op.call("Selu", op.inputs,
                        {{"alpha", real_input(op, 1)}, {"gamma", real_input(op, 2)}});
       }}},
      {"SoftMax", same_as("Softmax", "axis")},
      {"Softmax", same_as("Softmax", "axis")},
      {"SquaredDifference",
       {[](Op op) {
          const Operand d = op.call("Sub", op.inputs)[0];
          return op.call("Mul", {d, d});
        },
        "auto_broadcast"}},
      {"Swish", {[](Op op) {
         return op.call("Swish", op.inputs,
                        {{"alpha", op.has_input(1) ? real_input(op, 1) : real_setting(1)}});
       }}},
  };
}

}  // namespace tegula::openvino
