#include <algorithm>

#include "import/indexing.h"
#include "import/tflite/ops/table.h"

namespace tegula::tflite {
namespace {

void produce_parts(const Operator& op, const Value& input, int64_t axis, const Shape& sizes) {
  std::vector<Value> parts;
  int64_t first = 0;
  for (const int64_t size : sizes) {
    parts.push_back(take(input, axis, {first, size}));
    first += size;
  }
  op.produce_all(parts);
}

void lower_split(const Operator& op) {
  const Value input = op.input(1);
  const int64_t axis = op.integer(0, "axis");
  const auto parts = static_cast<int64_t>(op.output_count());
  if (parts == 0 || input.size(axis) % parts != 0) {
    refuse("{} does not divide into {} equal parts", input.size(axis), parts);
  }
  produce_parts(op, input, axis, Shape(parts, input.size(axis) / parts));
}

void lower_split_v(const Operator& op) {
  const Value input = op.input();
  Shape sizes = op.integers(1, "sizes");
  const int64_t axis = op.integer(2, "axis");
  int64_t rest = input.size(axis);
  for (const int64_t size : sizes) rest -= std::max<int64_t>(size, 0);
  if (const auto free = std::ranges::find(sizes, -1); free != sizes.end())
    *free = std::exchange(rest, 0);
  if (rest != 0 || sizes.size() != op.output_count() ||
      std::ranges::any_of(sizes, [](int64_t size) { return size < 0; })) {
    refuse("its sizes do not cut {} into {} parts", input.size(axis), op.output_count());
  }
  produce_parts(op, input, axis, sizes);
}

void lower_unpack(const Operator& op) {
  const Value input = op.input();
  const int64_t axis = op.options<file::UnpackOptions>().axis();
  if (input.size(axis) != static_cast<int64_t>(op.output_count())) {
    refuse("it has {} outputs for an axis of {}", op.output_count(), input.size(axis));
  }
  for (int64_t i = 0; i < input.size(axis); ++i)
    op.produce(without_axis(take(input, axis, {i, 1}), axis), i);
}

void lower_slice(const Operator& op) {
  const Value input = op.input();
  const Shape first = op.integers(1, "begin", input.rank());
  const Shape sizes = op.integers(2, "size", input.rank());
  std::vector<Run> runs;
  for (int64_t axis = 0; axis < input.rank(); ++axis) {
    runs.push_back(
        {first[axis], sizes[axis] == -1 ? input.shape[axis] - first[axis] : sizes[axis]});
  }
  op.produce(take(input, runs));
}

void lower_strided_slice(const Operator& op) {
  const auto& options = op.options<file::StridedSliceOptions>();
  const Shape begins = op.integers(1, "begin");
  const Shape ends = op.integers(2, "end", begins.size());
  const Shape steps = op.integers(3, "strides", begins.size());
  std::vector<Subscript> subscripts;
  for (size_t i = 0; i < begins.size(); ++i) {
    const auto is_set = [&](int32_t mask) { return i < kMostSubscripts && (mask >> i & 1) != 0; };
    Subscript& subscript = subscripts.emplace_back(Subscript{.step = steps[i]});
    if (is_set(options.shrink_mask())) subscript.kind = Subscript::Kind::kIndex;
    if (is_set(options.new_axis_mask())) subscript.kind = Subscript::Kind::kNewAxis;
    if (is_set(options.ellipsis_mask())) subscript.kind = Subscript::Kind::kEllipsis;
    if (!is_set(options.begin_mask())) subscript.begin = begins[i];
    if (!is_set(options.end_mask())) subscript.end = ends[i];
    subscript.end_is_offset = options.end_is_offset();
  }
  op.produce(subscripted(op.input(), subscripts));
}

Value with_update(const Value& whole, const Value& update, const Shape& starts, int64_t axis) {
  if (axis == whole.rank()) return update;
  const int64_t count = update.shape[axis];
  const int64_t room = whole.shape[axis] - count;
  if (room < 0) refuse("its update is larger than its operand");
  const int64_t first = std::clamp<int64_t>(starts[axis], 0, room);
  return concatenate({take(whole, axis, {0, first}),
                      with_update(take(whole, axis, {first, count}), update, starts, axis + 1),
                      take(whole, axis, {first + count, room - first})},
                     axis);
}

void lower_dynamic_update_slice(const Operator& op) {
  const Value whole = op.input(0);
  op.input(1).expect_rank(whole.rank());
  op.produce(with_update(whole, op.input(1), op.integers(2, "start", whole.rank()), 0));
}

}  // namespace

Lowerings slicing_lowerings() {
  return {
      {"DYNAMIC_UPDATE_SLICE", lower_dynamic_update_slice},
      {"SLICE", lower_slice},
      {"SPLIT", lower_split},
      {"SPLIT_V", lower_split_v},
      {"STRIDED_SLICE", lower_strided_slice},
      {"UNPACK", lower_unpack},
  };
}

}  // namespace tegula::tflite
