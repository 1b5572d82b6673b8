#include "import/indexing.h"

#include "import/tflite/ops/table.h"

// Operators that make or take indices and shapes.
namespace tegula::tflite {
namespace {

using enum DType;

void lower_gather(const Operator& op) {
  const auto& options = op.options<file::GatherOptions>();
  const Value indices = op.input(1);
  const int64_t batch_axes = options.batch_axes() + (options.batch_axes() < 0 ? indices.rank() : 0);
  op.produce(gather(op.input(0), indices, options.axis(), batch_axes));
}

// Quantized rows are dequantized after the lookup, so that only the selected ones are converted.
void lower_embedding_lookup(const Operator& op) {
  const Value indices = op.input(0);
  const Value table = op.input(1);
  const Value rows = gather(table, indices, 0);
  if (rows.is_float() || !op.output().is_float()) return op.produce(rows);
  const Value real = op.output();
  Shape shape(table.rank(), 1);
  shape[0] = table.shape[0];
  if (!table.scales.empty() && std::ssize(table.scales) != shape[0])
    refuse("it needs one scale, or one per row");
  const Value scales = constant(
      real, shape, [&](int64_t i) { return table.scales.empty() ? table.scale : table.scales[i]; });
  op.produce(cast(table.is_unsigned ? cast(rows, kind(kInt8)) : rows, real) *
             gather(scales, indices, 0));
}

void lower_hashtable_lookup(const Operator& op) {
  const Value table = op.input(2);
  const Value matches = binary(Binary::Kind::kEqual, with_axis(op.input(0), -1), op.input(1));
  const Value index = without_axis(apply(TopK{.axis = 1}, {matches}, kind(kInt32)), 1);
  const Value hits = without_axis(reduce(Reduce::Kind::kMax, matches, {1}), 1);
  const Value rows = gather(table, index, 0);
  Shape shape(rows.rank(), 1);
  shape[0] = hits.elements();
  op.produce_all({select(reshape(hits, shape), rows, number(table, table.is_unsigned ? -128 : 0)),
                  cast(hits, op.output(1))});
}

void lower_one_hot(const Operator& op) {
  op.produce(one_hot(op.input(0), op.integer(1, "depth"), op.options<file::OneHotOptions>().axis(),
                     op.input(2), op.input(3)));
}

void lower_arg(const Operator& op, bool takes_smallest) {
  const Value input = op.input();
  const int64_t axis = axis_in(input, op.integer(1, "axis"));
  op.produce(without_axis(
      apply(TopK{.axis = axis, .takes_smallest = takes_smallest, .only_compares = true}, {input},
            op.output()),
      axis));
}

void lower_top_k(const Operator& op) {
  const Value input = op.input();
  const int64_t axis = axis_in(input, -1);
  const Value indices = apply(TopK{axis, op.integer(1, "count")}, {input}, op.output(1));
  op.produce_all({apply(Gather{axis, axis}, {input, indices}, input), indices});
}

void lower_range(const Operator& op) {
  op.produce(range(op.constant(0, "limit"), op.constant(1, "limit"), op.constant(2, "limit"),
                   op.output()));
}

// Updates to one place add up.
void lower_scatter_nd(const Operator& op) {
  const Value updates = op.input(1);
  const Value zeros =
      broadcast(number(updates, updates.is_unsigned ? -128 : 0), op.integers(2, "shape"));
  const Binary::Kind join = updates.type == kBool ? Binary::Kind::kMaximum : Binary::Kind::kAdd;
  op.produce(
      to_signed(scatter_points(to_unsigned(zeros), op.input(0), to_unsigned(updates), join)));
}

void lower_where(const Operator& op) {
  if (op.input().assembler != nullptr) needs_values("the size of its result depends on the data");
  op.produce(swap_last_axes(non_zero_points(op.input())));
}

void lower_zeros_like(const Operator& op) {
  op.produce(filled(op.output(), op.input().shape, op.output().is_unsigned ? -128 : 0));
}

void lower_broadcast_args(const Operator& op) {
  op.produce(integer_list(must(broadcast_shape(op.integers(0, "shape"), op.integers(1, "shape"))),
                          op.output().type));
}

}  // namespace

Lowerings indexing_lowerings() {
  return {
      {"ARG_MAX", [](const Operator& op) { lower_arg(op, false); }},
      {"ARG_MIN", [](const Operator& op) { lower_arg(op, true); }},
      {"BROADCAST_ARGS", lower_broadcast_args},
      {"EMBEDDING_LOOKUP", lower_embedding_lookup},
      {"FILL",
       [](const Operator& op) {
         op.produce(broadcast(reshape(op.input(1), {}), op.integers(0, "shape")));
       }},
      {"GATHER", lower_gather},
      {"GATHER_ND",
       [](const Operator& op) { op.produce(gather_points(op.input(0), op.input(1))); }},
      {"HASHTABLE_LOOKUP", lower_hashtable_lookup},
      {"ONE_HOT", lower_one_hot},
      {"RANGE", lower_range},
      {"RANK",
       [](const Operator& op) {
         op.produce(number(op.output(), static_cast<double>(op.input().rank())));
       }},
      {"SCATTER_ND", lower_scatter_nd},
      {"SHAPE",
       [](const Operator& op) { op.produce(integer_list(op.input().shape, op.output().type)); }},
      {"TOPK_V2", lower_top_k},
      {"WHERE", lower_where},
      {"ZEROS_LIKE", lower_zeros_like},
  };
}

}  // namespace tegula::tflite
