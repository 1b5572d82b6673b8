#include "import/indexing.h"
#include "import/onnx/ops/table.h"

namespace tegula::onnx {
namespace {

// As [batch, heads, length, size].
Operand by_heads(const Operator& op, size_t input, std::string_view heads) {
  const Operand x = op.operand(input).plain();
  if (x.rank() == 4) return x;
  x.stored().expect_rank(3);
  return x.reshaped({x.size(0), x.size(1), op.integer(heads), -1}).transposed({0, 2, 1, 3});
}

// Several heads of queries may share each head of keys and values.
Operand repeated(const Operand& x, int64_t heads) {
  const int64_t times = divided(heads, x.size(1));
  if (times == 1) return x;
  return reshape(tile(with_axis(x.value(), 2), {1, 1, times, 1, 1}),
                 {x.size(0), heads, x.size(2), x.size(3)});
}

// What is added to the scores: 0 or a mask's value, and minus infinity where a key is masked out.
std::optional<Value> bias_of(const Operator& op, const Value& scores, int64_t past) {
  const Value never = number(scores, -INFINITY);
  std::optional<Value> bias;
  if (op.has_input(3)) {
    bias = op.input(3).is_float() ? op.input(3) : select(op.input(3), number(scores, 0), never);
    if (bias->channels() != scores.size(3) && bias->channels() != 1)
      refuse("its mask is shorter than its keys");
  }
  if (!op.flag("is_causal")) return bias;
  const Value queries = counting(DType::kInt32, {scores.size(2), 1});
  const Value is_seen =
      binary(Binary::Kind::kLessEqual, counting(DType::kInt32, {1, scores.size(3)}),
             queries + number(queries, static_cast<double>(past)));
  return select(is_seen, bias.value_or(number(scores, 0)), never);
}

Results lower_attention(const Operator& op) {
  if (op.has_input(6)) refuse("its input nonpad_kv_seqlen is not supported");
  const Operand queries = by_heads(op, 0, "q_num_heads");
  std::array both = {by_heads(op, 1, "kv_num_heads"), by_heads(op, 2, "kv_num_heads")};
  for (size_t i = 0; i < 2 && op.has_input(4); ++i)
    both[i] = concatenate({op.input(4 + i), both[i].value()}, 2);
  const int64_t heads = queries.size(1);

  const float scale = op.real("scale", 1 / std::sqrt(static_cast<float>(queries.size(3))));
  const float cap = op.real("softcap", 0);
  // All that the composite reads is made first, so that its own nodes follow one another.
  std::vector<Value> inputs = {queries.value(), repeated(both[0], heads).value(),
                               repeated(both[1], heads).transposed({0, 1, 3, 2}).value()};
  const Value like_scores =
      empty(inputs[0], {queries.size(0), heads, queries.size(2), both[0].size(2)});
  const std::optional<Value> bias =
      bias_of(op, like_scores, op.has_input(4) ? op.operand(4).size(2) : 0);
  if (bias) inputs.push_back(*bias);

  Operator real = op;
  real.target.reset();
  const auto times_transposed = [&](const Value& a, const Value& b) {
    return real.call("MatMul", {a, Operand(b).transposed({0, 1, 3, 2})})[0].value();
  };
  Value scores = times_transposed(inputs[0], inputs[1]);
  scores = scores * number(scores, scale);
  if (cap > 0)
    scores = unary(Unary::Kind::kTanh, scores / number(scores, cap)) * number(scores, cap);
  Value weights = apply(Softmax{}, {bias ? scores + *bias : scores}, scores);
  if (op.has_input(3)) {  // A query that may look nowhere gives zeros.
    const Value is_blind = binary(Binary::Kind::kEqual, reduce(Reduce::Kind::kMax, *bias, {-1}),
                                  number(scores, -INFINITY));
    weights = select(is_blind, number(scores, 0), weights);
  }
  Operand result =
      as_composite(Attention{scale, cap}, inputs, times_transposed(weights, inputs[2]));
  if (op.operand().rank() == 3)
    result = result.transposed({0, 2, 1, 3}).reshaped({result.size(0), result.size(2), -1});
  return {{result, both[0], both[1]}};
}

}  // namespace

Lowerings attention_lowerings() {
  return {{"Attention",
           {lower_attention,
            "is_causal kv_num_heads q_num_heads qk_matmul_output_mode scale softcap "
            "softmax_precision"}}};
}

}  // namespace tegula::onnx
