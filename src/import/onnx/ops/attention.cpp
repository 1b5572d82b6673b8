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

// Whether each query may look at each key, by their positions alone. Nothing if all may.
std::optional<Value> visible_keys(const Operator& op, const Value& scores) {
  using enum Binary::Kind;
  const Value keys = counting(DType::kInt64, {1, scores.size(3)});
  const auto plus = [](const Value& x, int64_t term) {
    return x + number(x, static_cast<double>(term));
  };
  Value queries = counting(DType::kInt64, {scores.size(2), 1});
  queries = op.has_input(kPastLengthInput)
                ? queries + op.input(kPastLengthInput)
                : plus(queries, op.has_input(4) ? op.operand(4).size(2) : 0);
  std::optional<Value> all;
  const auto require = [&](const Value& own) { all = all ? binary(kMinimum, *all, own) : own; };
  if (op.has_input(6)) {  // The keys are a cache that is partly filled, and end with the queries'.
    const Value filled = reshape(op.input(6), {-1, 1, 1, 1});
    queries = queries + plus(filled, -scores.size(2));
    require(binary(kLess, keys, filled));
  }
  if (const int64_t ahead = op.flag("is_causal") ? 0 : op.integer("right_window_size", -1);
      ahead >= 0)
    require(binary(kLessEqual, keys, plus(queries, ahead)));
  if (const int64_t behind = op.integer("left_window_size", -1); behind >= 0)
    require(binary(kLessEqual, plus(queries, -behind), keys));
  return all;
}

// What is added to the scores: 0 or a mask's value, and minus infinity where a key is masked out.
std::optional<Value> bias_of(const Operator& op, const Value& scores) {
  const Value never = number(scores, -INFINITY);
  std::optional<Value> bias;
  if (op.has_input(3)) {
    bias = op.input(3).is_float() ? op.input(3) : select(op.input(3), number(scores, 0), never);
    if (bias->channels() == 1 && scores.size(3) > 1 && op.opset >= 24 &&
        !op.flag("broadcasts_mask")) {
      refuse(
          "its mask has one column, which from opset 24 on may be repeated or padded; export the "
          "model with a column for each key");
    }
    if (bias->channels() > 1 && bias->channels() < scores.size(3)) {
      Shape after(bias->rank());
      after.back() = scores.size(3) - bias->channels();
      bias = pad(*bias, Shape(after.size()), after, never);
    }
  }
  const std::optional<Value> is_seen = visible_keys(op, scores);
  return is_seen ? select(*is_seen, bias.value_or(number(scores, 0)), never) : bias;
}

Results lower_attention(const Operator& op) {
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
  const std::optional<Value> bias = bias_of(op, like_scores);
  if (bias) inputs.push_back(*bias);

  const auto times_transposed = [&](const Value& a, const Value& b) {
    return op.inner().call("MatMul", {a, Operand(b).transposed({0, 1, 3, 2})})[0].value();
  };
  Value scores = times_transposed(inputs[0], inputs[1]);
  scores = scores * number(scores, scale);
  const Value capped =
      cap > 0 ? unary(Unary::Kind::kTanh, scores / number(scores, cap)) * number(scores, cap)
              : scores;
  const Value biased = bias ? capped + *bias : capped;
  Value weights = apply(Softmax{}, {biased}, scores);
  // A query that may look nowhere gives zeros.
  if (op.has_input(3) || op.has_input(6) || op.integer("left_window_size", -1) >= 0) {
    const Value is_blind = binary(Binary::Kind::kEqual, reduce(Reduce::Kind::kMax, *bias, {-1}),
                                  number(scores, -INFINITY));
    weights = select(is_blind, number(scores, 0), weights);
  }
  Operand result =
      as_composite(Attention{scale, cap}, inputs, times_transposed(weights, inputs[2]));
  if (op.operand().rank() == 3)
    result = result.transposed({0, 2, 1, 3}).reshaped({result.size(0), result.size(2), -1});
  const std::array stages = {scores, capped, biased, weights};
  const int64_t stage = op.integer("qk_matmul_output_mode", 0);
  if (stage < 0 || stage >= std::ssize(stages)) refuse("its output mode {} is not known", stage);
  return {{result, both[0], both[1], stages[stage]}};
}

// Turns pairs of each head's elements by the angles of their token's position.
Results lower_rotary_embedding(const Operator& op) {
  const Value x = by_heads(op, 0, "num_heads").value();
  const int64_t asked = op.integer("rotary_embedding_dim", 0);
  const int64_t pairs = divided(asked != 0 ? asked : x.channels(), 2);
  const auto per_token = [&](size_t input) {
    const Value rows = op.has_input(3) ? gather(op.input(input), op.input(3), 0) : op.input(input);
    return with_axis(take(rows, -1, {0, pairs}), 1);
  };
  const Value cosines = per_token(1);
  const Value sines = per_token(2);
  const bool is_interleaved = op.flag("interleaved");
  const Value first = take(x, -1, {0, pairs, is_interleaved ? 2 : 1});
  const Value second = take(x, -1, is_interleaved ? Run{1, pairs, 2} : Run{pairs, pairs});
  const Value turned = stack({cosines * first - sines * second, sines * first + cosines * second},
                             is_interleaved ? -1 : -2);
  const Operand result = concatenate({reshape(turned, {x.size(0), x.size(1), x.size(2), -1}),
                                      take(x, -1, {2 * pairs, x.channels() - 2 * pairs})},
                                     -1);
  if (op.operand().rank() == 4) return result;
  return result.transposed({0, 2, 1, 3}).reshaped(op.operand().shape());
}

}  // namespace

Lowerings attention_lowerings() {
  return {
      {"Attention",
       {lower_attention,
        "is_causal kv_num_heads left_window_size q_num_heads qk_matmul_output_mode "
        "right_window_size "
        "scale softcap softmax_precision"}},
      {"RotaryEmbedding", {lower_rotary_embedding, "interleaved num_heads rotary_embedding_dim"}},
  };
}

}  // namespace tegula::onnx
