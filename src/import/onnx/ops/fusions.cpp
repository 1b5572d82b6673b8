#include <algorithm>

#include "base/text.h"
#include "import/onnx/ops/table.h"

// Operators that stand for a short chain of plain ones. Most are what ONNX Runtime writes when it
// saves an optimised model.
namespace tegula::onnx {
namespace {

using Op = const Operator&;

Operand sum_of(Op op, const Operand& a, const std::optional<Operand>& b) {
  return b ? op.inner().call("Add", {a, b})[0] : a;
}

Operand product_of(Op op, const Operand& a, const Operand& b) {
  return op.inner().call("Mul", {a, b})[0];
}

Results activated(Op op, const Operand& x, const Attributes& settings) {
  static const Lowerings functions = activation_lowerings();
  const std::string name = op.text("activation", "Identity");
  if (!functions.contains(name)) refuse("its activation '{}' is not supported", printable(name));
  return op.call(name, {x}, settings);
}

Results lower_fused_conv(Op op) {
  const Operand sums =
      op.inner().call("Conv", {op.operand(0), op.operand(1), op.optional(2)}, op.attributes)[0];
  Attributes settings;
  if (op.has("activation_params")) {
    const std::vector<float>& values = op.attribute("activation_params").reals;
    const bool clips = op.text("activation", "") == "Clip";
    if (!values.empty()) settings[clips ? "min" : "alpha"] = real_setting(values[0]);
    if (values.size() > 1) settings[clips ? "max" : "beta"] = real_setting(values[1]);
  }
  return activated(op, sum_of(op, sums, op.optional(3)), settings);
}

Results lower_fused_gemm(Op op) {
  Attributes settings;
  for (const std::string key : {"alpha", "beta", "gamma"}) {
    if (op.has("activation_" + key)) settings[key] = op.attribute("activation_" + key);
  }
  return activated(op, op.inner().call("Gemm", op.inputs, op.attributes)[0], settings);
}

Results lower_fused_matmul(Op op) {
  const auto side = [&](size_t i, const std::string& letter) {
    const Operand& x = op.operand(i);
    if (x.rank() < 2) return x;
    Shape axes = Operand::same_places(x.rank());
    // The rows lie before the batch.
    if (op.flag("transBatch" + letter)) std::rotate(axes.begin(), axes.begin() + 1, axes.end() - 1);
    if (op.flag("trans" + letter)) std::swap(axes[x.rank() - 2], axes.back());
    return x.transposed(axes);
  };
  const Operand product = op.inner().call("MatMul", {side(0, "A"), side(1, "B")})[0];
  const float alpha = op.real("alpha", 1);
  return alpha == 1 ? product : product_of(op, product, number(product.stored(), alpha));
}

Results lower_integer_product_to_float(Op op) {
  const Operand sums = op.inner().call(
      "MatMulInteger", {op.operand(0), op.operand(1), op.optional(4), op.optional(5)})[0];
  const Operand real = sums.with(cast(sums.stored(), kind(DType::kFloat32)));
  return sum_of(op, product_of(op, real, op.input(2) * op.input(3)), op.optional(6));
}

Results lower_dynamic_product(Op op) {
  const Results a = op.inner().call("DynamicQuantizeLinear", {op.operand()});
  return op.call("com.microsoft.MatMulIntegerToFloat",
                 {a[0], op.operand(1), a[1], op.operand(2), a[2], op.optional(3), op.optional(4)});
}

Lowering gelu_of_sum(std::string_view approximation) {
  return {[=](Op op) {
    return op.call("Gelu", {sum_of(op, op.operand(), op.optional(1))},
                   {{"approximate", text_setting(std::string(approximation))}});
  }};
}

Lowering gated_by(std::string_view function, std::string_view attributes) {
  return {[=](Op op) {
            return product_of(op, op.inner().call(function, {op.operand()}, op.attributes)[0],
                              op.operand(1));
          },
          attributes};
}

// Input 0, plus input 1, plus perhaps the input `bias`, normalised. The sum is output 3.
Results skip_normalized(Op op, std::string_view name, size_t bias) {
  if (op.wants_output(1) || op.wants_output(2))
    refuse("its mean and deviation, which are for training, are not supported");
  const Operand sum = sum_of(op, sum_of(op, op.operand(), op.operand(1)), op.optional(bias));
  const Operand result =
      op.inner().call(name, {sum, op.operand(2), bias > 3 ? op.optional(3) : std::nullopt},
                      {{"epsilon", real_setting(op.real("epsilon", 1e-12F))}})[0];
  return {{result, result, result, sum}};
}

// The embeddings of each token, its position and its segment, summed and normalised.
Results lower_embed_layer_norm(Op op) {
  const Value tokens = op.input();
  tokens.expect_rank(2);
  Value sum = gather(op.input(2), tokens, 0) + (op.has_input(8)
                                                    ? gather(op.input(3), op.input(8), 0)
                                                    : take(op.input(3), 0, {0, tokens.size(1)}));
  if (op.has_input(1)) sum = sum + gather(op.input(4), op.input(1), 0);
  const Operand result =
      op.inner().call("LayerNormalization", {sum, op.operand(5), op.operand(6)},
                      {{"epsilon", real_setting(op.real("epsilon", 1e-12F))}})[0];
  Value lengths = filled(kind(DType::kInt32), {tokens.size(0)}, 0);
  if (op.has_input(7)) {
    const Value is_kept = binary(Binary::Kind::kEqual, op.input(7), number(op.input(7), 1));
    lengths = without_axis(reduce(Reduce::Kind::kSum, cast(is_kept, lengths), {1}), 1);
  }
  const int32_t type = op.operand(2).source_type();
  return {{result.typed(type), lengths, Operand(sum).typed(type)}};
}

// A depthwise convolution over the input and the samples before it, which output 1 hands on.
Results lower_causal_conv(Op op) {
  const Value x = op.input();
  x.expect_rank(3);
  const int64_t dilation = op.integer("dilation", 1);
  const int64_t history = (op.operand(1).size(2) - 1) * dilation;
  const Value past = op.has_input(3) ? op.input(3) : filled(x, {x.size(0), x.size(1), history}, 0);
  if (past.size(2) != history) refuse("its state has {} samples, not {}", past.size(2), history);
  const Value all = concatenate({past, x}, 2);
  Operand result =
      op.inner().call("Conv", {all, op.operand(1), op.optional(2)},
                      {{"dilations", setting({dilation})}, {"group", setting({x.size(1)})}})[0];
  if (const std::string name = op.text("activation", "none"); name == "silu" || name == "swish") {
    result = op.inner().call("Swish", {result})[0];
  } else if (name != "none") {
    refuse("its activation '{}' is not supported", printable(name));
  }
  return {{result, take(all, 2, {x.size(2), history})}};
}

}  // namespace

Lowerings fusion_lowerings() {
  return {
      {"CausalConvWithState", {lower_causal_conv, "activation dilation"}},
      {"GeGLU", gated_by("Gelu", "approximate")},
      {"SimplifiedLayerNormalization",
       {[](Op op) { return op.call("RMSNormalization", op.inputs, op.attributes); },
        "axis epsilon stash_type"}},
      {"SwiGLU", gated_by("Swish", "alpha")},
      {"com.microsoft.BiasGelu", gelu_of_sum("none")},
      {"com.microsoft.DynamicQuantizeMatMul", {lower_dynamic_product}},
      {"com.microsoft.EmbedLayerNormalization",
       {lower_embed_layer_norm, "epsilon mask_index_type"}},
      {"com.microsoft.FastGelu", gelu_of_sum("tanh")},
      {"com.microsoft.FusedConv",
       {lower_fused_conv,
        "activation activation_params auto_pad dilations group kernel_shape pads strides"}},
      {"com.microsoft.FusedGemm",
       {lower_fused_gemm,
        "activation activation_alpha activation_beta activation_gamma alpha beta transA transB"}},
      {"com.microsoft.FusedMatMul",
       {lower_fused_matmul, "alpha transA transB transBatchA transBatchB"}},
      {"com.microsoft.MatMulIntegerToFloat", {lower_integer_product_to_float}},
      {"com.microsoft.QuickGelu",
       {[](Op op) {
          return op.call("Swish", op.inputs, {{"alpha", real_setting(op.real("alpha", 1.702F))}});
        },
        "alpha"}},
      {"com.microsoft.SkipLayerNormalization",
       {[](Op op) { return skip_normalized(op, "LayerNormalization", 4); }, "epsilon"}},
      {"com.microsoft.SkipSimplifiedLayerNormalization",
       {[](Op op) { return skip_normalized(op, "RMSNormalization", 3); }, "epsilon"}},
  };
}

}  // namespace tegula::onnx
