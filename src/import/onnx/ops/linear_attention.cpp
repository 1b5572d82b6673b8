// Attention whose memory is a matrix for each head, which each token decays and adds to.

#include "base/text.h"
#include "import/loops.h"
#include "import/onnx/ops/table.h"
#include "import/onnx/tensors.h"

namespace tegula::onnx {
namespace {

// From [batch, time, heads * width] to [time, batch, wanted heads, width, 1].
Value by_token_and_head(const Value& packed, int64_t heads, int64_t wanted) {
  packed.expect_rank(3);
  const int64_t width = divided(packed.size(2), heads);
  const Value tokens = transpose(cast(packed, kind(DType::kFloat32)), {1, 0, 2});
  const int64_t time = tokens.size(0);
  const int64_t batch = tokens.size(1);
  const Value repeated = broadcast(reshape(tokens, {time, batch, heads, 1, width}),
                                   {time, batch, heads, divided(wanted, heads), width});
  return reshape(repeated, {time, batch, wanted, width, 1});
}

Results lower_linear_attention(const Operator& op) {
  const std::string rule = op.text("update_rule", "gated_delta");
  if (!is_one_of<std::string_view>(rule, {"linear", "gated", "delta", "gated_delta"}))
    refuse("its rule '{}' is not known", printable(rule));
  const bool decays = rule.starts_with("gated");
  const bool corrects = rule.ends_with("delta");
  const int64_t query_heads = op.integer("q_num_heads");
  const int64_t key_heads = op.integer("kv_num_heads");
  const int64_t heads = op.integer("v_num_heads", 0) != 0 ? op.integer("v_num_heads") : key_heads;
  const int64_t readers = std::max(query_heads, heads);

  const Value keys = by_token_and_head(op.input(1), key_heads, heads);
  const Value values = swap_last_axes(by_token_and_head(op.input(2), heads, heads));
  const Shape memory = {keys.size(1), heads, keys.size(3), values.size(4)};
  const Value queries =
      reshape(by_token_and_head(op.input(0), query_heads, readers),
              {keys.size(0), memory[0], heads, divided(readers, heads), memory[2]});
  Round first{{op.has_input(3) ? cast(op.input(3), keys) : broadcast(number(keys, 0), memory)},
              {queries, keys, values}};
  if (decays)
    first.slices.push_back(unary(Unary::Kind::kExp, by_token_and_head(op.input(4), heads, heads)));
  if (corrects)
    first.slices.push_back(by_token_and_head(op.input(5), op.operand(5).size(-1), heads));
  const float scale =
      op.real("scale", 0) != 0 ? op.real("scale", 0) : 1 / std::sqrt(static_cast<float>(memory[2]));

  const Round whole = repeat(first, [&](const Round& token) {
    const Value& key = token.slices[1];
    const Value kept = decays ? token.carried[0] * token.slices[3] : token.carried[0];
    const Value fresh = corrects ? token.slices.back() *
                                       (token.slices[2] - matrix_product(swap_last_axes(key), kept))
                                 : token.slices[2];
    const Value state = kept + key * fresh;
    Round next{{state}, {matrix_product(token.slices[0], state) * number(state, scale)}};
    if (op.wants_output(2)) next.slices.push_back(state);
    return next;
  });
  const int32_t state_type = inheriting(op.operand(op.has_input(3) ? 3 : 0), {}).source_type();
  std::vector<Operand> results = {
      Operand(reshape(whole.slices[0], {keys.size(0), memory[0], readers * memory[3]}))
          .transposed({1, 0, 2}),
      Operand(whole.carried[0]).typed(state_type)};
  if (op.wants_output(2))
    results.push_back(Operand(whole.slices[1]).transposed({1, 0, 2, 3, 4}).typed(state_type));
  return results;
}

}  // namespace

Lowerings linear_attention_lowerings() {
  return {{"LinearAttention",
           {lower_linear_attention,
            "chunk_size kv_num_heads q_num_heads scale update_rule v_num_heads"}}};
}

}  // namespace tegula::onnx
