#include <algorithm>
#include <charconv>

#include "import/onnx/tensors.h"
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

Results lower_round(Op op) {
  if (op.text("mode", "half_to_even") != "half_to_even") refuse("only ties to even are supported");
  return op.call("Round", op.inputs);
}

// The numbers are not OpenVINO's, whatever the seeds.
Results lower_random(Op op) {
  Attributes settings = {{"shape", setting(op.list(0, "shape"))}};
  if (const int64_t seed = op.integer("global_seed", 0) + 4099 * op.integer("op_seed", 0);
      seed != 0)
    settings["seed"] = real_setting(static_cast<float>(seed % (1 << 24)));
  const Value shares = op.call("RandomUniform", {}, settings)[0].value();
  const Value low = reshape(op.input(1), {});
  const Value offsets = shares * cast(reshape(op.input(2), {}) - low, shares);
  return converted(op, inheriting(cast(offsets, low) + low, {}), "output_type");
}

// A short window lies in the middle of its frame.
Results lower_stft(Op op) {
  const int64_t length = op.single(2, "frame_size");
  const int64_t spare = length - op.operand(1).size(0);
  if (spare < 0) refuse("its window is longer than its frame");
  const Value window = pad(reshape(op.input(1), {-1}), {spare / 2}, {spare - spare / 2});
  Value frames = op.call("STFT", {op.operand().with_rank(2), op.operand(3), window})[0].value();
  if (op.flag("transpose_frames")) frames = transpose(frames, {0, 2, 1, 3});
  return op.operand().rank() == 1 ? without_axis(frames, 0) : frames;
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
      {"Einsum", same_as("Einsum", "equation")},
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
      {"IsFinite", {[](Op op) {
         const Operand x = op.operand().plain();
         return x.with(
             binary(Binary::Kind::kLess, magnitude(x.stored()), number(x.stored(), INFINITY)));
       }}},
      {"IsInf", same_as("IsInf", "detect_negative detect_positive")},
      {"IsNaN", same_as("IsNaN")},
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
      {"RandomUniform", {lower_random, "alignment global_seed op_seed output_type"}},
      {"Round", {lower_round, "mode"}},
      {"STFT", {lower_stft, "transpose_frames"}},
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
