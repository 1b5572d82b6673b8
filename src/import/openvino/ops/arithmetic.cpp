#include <algorithm>
#include <charconv>

#include "import/openvino/ops/table.h"

// Functions of elements, normalisations and matrix products.
namespace tegula::openvino {
namespace {

Results lower_divide(Op op) {
  if (op.operand().plain().stored().is_float() || !op.flag("m_pythondiv", true))
    return op.call("Div", op.inputs);
  return binary(Binary::Kind::kFloorDivide, op.input(0), op.input(1));
}

// The limits are doubles. For integers they are rounded inward, and saturate at the type's limits.
Results lower_clamp(Op op) {
  const Value like = op.operand().plain().stored();
  const auto limit = [&](const char* name, Unary::Kind inward) {
    const std::string text = op.text(name, "");
    double real = 0;
    if (std::from_chars(text.data(), text.data() + text.size(), real).ec != std::errc())
      refuse("'{}' must be a number", name);
    if (like.is_float()) return number(like, real);
    return saturating_cast(unary(inward, number(float64_kind(), real)), like);
  };
  return op.call(
      "Clip", {op.operand(), limit("min", Unary::Kind::kCeil), limit("max", Unary::Kind::kFloor)});
}

// OpenVINO only compares, so a NaN in the first input is dropped.
Lowering extreme(Binary::Kind kind) {
  const auto lower = [=](Op op) {
    const std::vector<Operand> both = aligned({op.operand(0).plain(), op.operand(1).plain()});
    const Value& a = both[0].stored();
    const Value& b = both[1].stored();
    if (a.is_empty() || b.is_empty()) return both[0].with(binary(kind, a, b));
    return both[0].with(apply(Binary{.kind = kind, .only_compares = true}, {a, b}, a));
  };
  return {lower, "auto_broadcast"};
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
  if (op.flag("normalize_variance") && !axes.empty() &&
      lowered(op.text("eps_mode", "")) == "outside_sqrt") {
    return op.call("MeanVarianceNormalization", {x},
                   {{"axes", setting(axes)}, {"epsilon", real_setting(epsilon)}});
  }
  for (int64_t& axis : axes) axis = x.place(axis);
  return x.with(op.flag("normalize_variance")
                    ? standardize(x.stored(), axes, epsilon)
                    : x.stored() - reduce(Reduce::Kind::kMean, x.stored(), axes));
}

Results lower_normalize_l2(Op op) {
  if (op.operand(1).stored().is_empty()) {  // Each element is then divided by itself.
    const Operand x = op.operand().plain();
    return x.with(cast(cast(x.stored(), kind(DType::kBool)), x.stored()));
  }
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
  Attributes settings = {{"is_causal", flag_setting(op.flag("causal"))},
                         {"broadcasts_mask", flag_setting(true)}};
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
      {"Clamp", {lower_clamp, "max min"}},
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
      {"Maximum", extreme(Binary::Kind::kMaximum)},
      {"Minimum", extreme(Binary::Kind::kMinimum)},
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
