#include "graph/infer_decoder.h"
#include "import/indexing.h"
#include "import/onnx/scope.h"
#include "kernels/decoder.h"

// ONNX Runtime's attention and rotary embedding for decoders.
namespace tegula::onnx {
namespace {

Value whole_number(int64_t value) {
  return number(kind(DType::kInt64), static_cast<double>(value));
}

// The same positions. One that is not below the size fails the run.
Value below(int64_t size, const Value& positions) {
  return gather(counting(DType::kInt64, {size}), positions, 0);
}

// Some heads of a tensor [batch, length, heads, size].
struct Heads {
  Value all;
  Run heads;

  Rearranged view() const {
    const Shape steps = strides_of(all.shape);
    return {sizeof(float),
            {all.size(0), heads.count, all.size(1), all.size(3)},
            {steps[0], steps[2], steps[1], 1},
            heads.first * steps[2]};
  }
  Value by_head() const { return transpose(take(all, 2, heads), {0, 2, 1, 3}); }
};

// `x` is [batch, length, heads, size], and the positions are [batch, length].
Value rotated(const Operator& op, const Value& x, const Value& positions) {
  const int64_t pairs = op.operand(7).size(-1);
  if (op.flag("rotary_interleaved") || 2 * pairs != x.channels()) {
    const Results flat = op.inner().call(
        "RotaryEmbedding",
        {reshape(x, {x.size(0), x.size(1), -1}), op.operand(7), op.operand(8), positions},
        {{"num_heads", setting({x.size(2)})},
         {"rotary_embedding_dim", setting({2 * pairs})},
         {"interleaved", setting({op.integer("rotary_interleaved", 0)})}});
    return reshape(flat[0].value(), x.shape);
  }
  const auto twice = [&](size_t input) {
    const Value own = with_axis(gather(op.input(input), positions, 0), 2);
    return concatenate({own, own}, -1);
  };
  return apply(Rotate{}, {x, twice(7), twice(8)}, x);
}

// The queries, keys and values.
std::array<Heads, 3> heads_of(const Operator& op, const Value& positions) {
  const int64_t queries = op.integer("num_heads");
  const int64_t keys = op.integer("kv_num_heads");
  must(check_shape({queries, keys}));
  const auto split = [&](size_t input, int64_t count) {
    const Value x = op.input(input);
    return reshape(x, {x.size(0), x.size(1), count, divided(x.size(2), count)});
  };
  const auto turned = [&](const Value& x) {
    return op.flag("do_rotary") ? rotated(op, x, positions) : x;
  };
  if (op.has_input(1)) {
    return {{{turned(split(0, queries)), {0, queries}},
             {turned(split(1, keys)), {0, keys}},
             {split(2, keys), {0, keys}}}};
  }
  const Value all = split(0, queries + 2 * keys);
  const Value both = op.flag("do_rotary") ? turned(take(all, 2, {0, queries + keys})) : all;
  return {{{both, {0, queries}}, {both, {queries, keys}}, {all, {queries + keys, keys}}}};
}

// The past, lengthened to the total, with the new rows at their positions [batch, length].
Value present_of(const Operator& op, size_t input, const Value& fresh, const Value& positions) {
  const int64_t total = op.single(6, "total_sequence_length");
  Shape shape = fresh.shape;
  const bool has_past = op.has_input(input) && !op.operand(input).stored().is_empty();
  if (!has_past && total == shape[2]) return fresh;
  const int64_t kept = shape[2] = has_past ? op.operand(input).size(2) : 0;
  if (!has_past || op.operand(input).shape() != shape || kept < total - fresh.size(2)) {
    refuse(
        "its total length of {} does not fit {} new positions of shape {} and a past of shape {}",
        total, fresh.size(2), to_string(fresh.shape),
        op.has_input(input) ? to_string(op.operand(input).shape()) : "[]");
  }
  shape[2] = std::max(total, kept);
  const Value past = pad(op.input(input), {0, 0, 0, 0}, {0, 0, shape[2] - kept, 0});

  const Value rows = counting(DType::kInt64, {shape[0], shape[1], 1}) * whole_number(shape[2]) +
                     with_axis(below(shape[2], positions), 1);
  return reshape(scatter_rows(past, element_count(shape, 0, 3), reshape(rows, {-1}), fresh), shape);
}

Results lower_grouped_attention(const Operator& op) {
  using enum Binary::Kind;
  if (op.real("softcap", 0) != 0 || op.integer("smooth_softmax", 0) > 0 || op.wants_output(3))
    refuse("its soft cap, smooth softmax or scores are not supported");
  for (size_t i = 11; i < op.inputs.size(); ++i) {
    if (op.has_input(i))
      refuse("its input {} is not supported: a sink, a quantized cache or a norm of its own", i);
  }
  op.operand().stored().expect_rank(3);
  const int64_t batch = op.operand().size(0);
  const int64_t count = op.operand().size(1);
  // Only a first prompt is padded, and on the right.
  const Value totals =
      reshape(cast(op.input(5), kind(DType::kInt64)), {batch, 1}) + whole_number(1);
  const Value starts = binary(kMaximum, totals - whole_number(count), whole_number(0));
  Value positions = starts + counting(DType::kInt64, {1, count});
  const auto [queries, keys, values] =
      heads_of(op, op.has_input(9) ? broadcast(op.input(9), {batch, count}) : positions);

  Value cache;
  std::vector<Operand> results(3);
  if (const Growth* growth = op.scope.growth(); growth != nullptr && op.has_input(3)) {
    const Value before = op.scope.assembler()->input(
        empty(kind(DType::kFloat32),
              {divide_up(growth->room() + count, kernels::kPanel), batch * keys.heads.count,
               page_elements(keys.all.channels(), values.all.channels())}));
    cache = apply(StoreKeys{keys.view(), values.view()},
                  {keys.all, values.all, before, reshape(starts, {batch})}, before);
    results = {{}, op.operand(3), op.operand(4)};
  } else {
    const Value all_keys = present_of(op, 3, keys.by_head(), positions);
    const Value all_values = present_of(op, 4, values.by_head(), positions);
    const auto whole = [](const Value& x) {
      return Rearranged{sizeof(float), x.shape, strides_of(x.shape)};
    };
    cache = apply(StoreKeys{whole(all_keys), whole(all_values)}, {all_keys, all_values}, all_keys);
    results = {{}, all_keys, all_values};
    positions = below(all_keys.size(2), positions);
  }
  std::vector inputs = {queries.all, cache, binary(kMinimum, positions + whole_number(1), totals)};
  if (op.has_input(10)) inputs.push_back(op.input(10));
  const float scale = op.real("scale", 0);
  const Attend attend{queries.view(), values.all.channels(),
                      scale != 0 ? scale : 1 / std::sqrt(static_cast<float>(keys.all.channels())),
                      std::max<int64_t>(op.integer("local_window_size", -1), 0)};
  results[0] =
      reshape(transpose(apply(attend, inputs, queries.all), {0, 2, 1, 3}), {batch, count, -1});
  return results;
}

// It has the inputs of ONNX's in another order, and a single position is that of the first token.
Results lower_contrib_rotary(const Operator& op) {
  if (op.real("scale", 1) != 1 || op.flag("is_packed_batching"))
    refuse("its scale or packed batch is not supported");
  const Operand& x = op.operand();
  const int64_t count = x.size(x.rank() == 4 ? 2 : 1);
  Value positions = op.input(1);
  if (positions.elements() == 1)
    positions = reshape(positions, {1, 1}) + counting(positions.type, {1, count});
  const int64_t heads = op.integer("num_heads", 0);
  return op.call("RotaryEmbedding", {x, op.operand(2), op.operand(3), positions},
                 {{"num_heads",
                   setting({heads > 0 ? heads : divided(x.size(-1), 2 * op.operand(2).size(-1))})},
                  {"rotary_embedding_dim", setting({op.integer("rotary_embedding_dim", 0)})},
                  {"interleaved", setting({op.integer("interleaved", 0)})}});
}

}  // namespace

Lowerings grouped_attention_lowerings() {
  return {
      {"com.microsoft.GroupQueryAttention",
       {lower_grouped_attention,
        "do_rotary kv_num_heads local_window_size num_heads qk_output rotary_interleaved scale "
        "smooth_softmax softcap"}},
      {"com.microsoft.RotaryEmbedding",
       {lower_contrib_rotary,
        "interleaved is_packed_batching num_heads rotary_embedding_dim scale"}},
  };
}

}  // namespace tegula::onnx
