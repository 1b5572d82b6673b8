#include "import/indexing.h"
#include "import/onnx/ops/table.h"

// ONNX Runtime's own attention operators, as ONNX's.
namespace tegula::onnx {
namespace {

using Op = const Operator&;

// A mask has a flag for each key, or for each pair of query and key. Or it has each row's end, and
// perhaps then each row's start. Gives whether a key is kept, as [batch, 1, queries or 1, keys].
Value kept_keys(const Value& mask, int64_t batch, int64_t keys) {
  using enum Binary::Kind;
  if (mask.rank() == 2 || mask.rank() == 3)
    return reshape(binary(kLess, number(mask, 0), mask), {batch, 1, -1, mask.channels()});
  if (mask.rank() != 1 || (mask.size(0) != batch && mask.size(0) != 2 * batch))
    refuse("a mask of shape {} is not supported", to_string(mask.shape));
  const Value positions = counting(mask.type, {keys});
  const auto limit = [&](int64_t first) {
    return reshape(take(mask, 0, {first, batch}), {batch, 1, 1, 1});
  };
  const Value before_end = binary(kLess, positions, limit(0));
  if (mask.size(0) == batch) return before_end;
  return binary(kMinimum, before_end, binary(kLessEqual, limit(batch), positions));
}

// `inputs` are those of ONNX's Attention, where the mask is only a bias so far.
Results attend(Op op, Inputs inputs, const std::optional<Operand>& mask) {
  inputs.resize(6);
  if (mask) {
    const int64_t keys = inputs[1]->size(-2) + (inputs[4] ? inputs[4]->size(2) : 0);
    const Value zero = number(inputs[0]->plain().stored(), 0);
    const Value penalty = select(kept_keys(mask->value(), inputs[0]->size(0), keys), zero,
                                 number(zero, op.real("mask_filter_value", -10000)));
    inputs[3] = inputs[3] ? inputs[3]->value() + penalty : penalty;
  }
  const Attribute heads = setting({op.integer("num_heads")});
  Attributes settings = {{"q_num_heads", heads},
                         {"kv_num_heads", heads},
                         {"broadcasts_mask", setting({1})},
                         {"is_causal", setting({op.integer("unidirectional", 0)})}};
  if (op.real("scale", 0) != 0) settings["scale"] = op.attribute("scale");
  return op.inner().call("Attention", inputs, settings);
}

// `projected` has the queries, keys and values side by side. A past and the present have the keys
// and then the values along their first axis.
Results attend_to_self(Op op, const Value& projected, const std::optional<Operand>& mask,
                       const std::optional<Operand>& past, const std::optional<Operand>& bias) {
  if (op.flag("do_rotary") || op.flag("past_present_share_buffer"))
    refuse("its rotary embedding or shared cache is not supported");
  const Shape sizes = op.integers("qkv_hidden_sizes", 3, projected.channels() / 3);
  const Results parts =
      op.inner().call("Split", {projected}, {{"axis", setting({2})}, {"split", setting(sizes)}});
  Inputs inputs = {parts[0], parts[1], parts[2], bias};
  for (int64_t i = 0; past && i < 2; ++i)
    inputs.emplace_back(without_axis(take(past->value(), 0, {i, 1}), 0));
  const Results results = attend(op, inputs, mask);
  if (!op.wants_output(1)) return results[0];
  return {{results[0], stack({results[1].value(), results[2].value()}, 0)}};
}

Results lower_self_attention(Op op) {
  Value projected = matrix_product(op.input(0), op.input(1));
  if (op.has_input(2)) projected = projected + op.input(2);
  return attend_to_self(op, projected, op.optional(3), op.optional(4), op.optional(5));
}

Results lower_quantized_attention(Op op) {
  const Operand projected =
      op.inner().call("com.microsoft.MatMulIntegerToFloat",
                      {op.operand(0), op.operand(1), op.operand(3), op.operand(4), op.optional(6),
                       op.optional(7), op.operand(2)})[0];
  return attend_to_self(op, projected.value(), op.optional(5), op.optional(8), std::nullopt);
}

Results lower_multi_head_attention(Op op) {
  if (!op.has_input(2) || op.has_input(8) || op.has_input(9) || op.wants_output(3))
    refuse("its packed inputs, shared cache or scores are not supported");
  Inputs inputs = {op.operand(0),  op.operand(1),  op.operand(2),
                   op.optional(5), op.optional(6), op.optional(7)};
  // Keys and values that are already split into heads have had their bias.
  for (int64_t i = 0, first = 0; i < 3 && op.has_input(3) && inputs[i]->rank() == 3; ++i) {
    const int64_t size = inputs[i]->size(2);
    inputs[i] = inputs[i]->value() + take(op.input(3), 0, {first, size});
    first += size;
  }
  return attend(op, inputs, op.optional(4));
}

}  // namespace

Lowerings fused_attention_lowerings() {
  constexpr std::string_view kOfSelf =
      "do_rotary mask_filter_value num_heads past_present_share_buffer qkv_hidden_sizes "
      "rotary_embedding_dim scale unidirectional";
  return {
      {"com.microsoft.Attention", {lower_self_attention, kOfSelf}},
      {"com.microsoft.MultiHeadAttention",
       {lower_multi_head_attention, "mask_filter_value num_heads scale unidirectional"}},
      {"com.microsoft.QAttention", {lower_quantized_attention, kOfSelf}},
  };
}

}  // namespace tegula::onnx
