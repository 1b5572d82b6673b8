// Operators that write to places that indices give.

#include "base/text.h"
#include "import/assembler.h"
#include "import/indexing.h"
#include "import/onnx/ops/table.h"
#include "import/onnx/ops/windows.h"

namespace tegula::onnx {
namespace {

using Scattering =
    std::function<Value(const Value& data, const Value& updates, std::optional<Binary::Kind> join)>;

Value reduced_by(const Operator& op, const Scattering& scatter) {
  using enum Binary::Kind;
  const Value data = op.input(0);
  const Value updates = op.input(2);
  const std::string reduction = op.text("reduction", "none");
  if (reduction == "none") return scatter(data, updates, {});
  const bool is_bool = data.type == DType::kBool;
  const ByName<Binary::Kind> joins = {
      {"add", is_bool ? kMaximum : kAdd}, {"max", kMaximum}, {"min", kMinimum}, {"mul", kMultiply}};
  if (joins.contains(reduction)) return scatter(data, updates, joins.at(reduction));
  if (reduction != "mean") refuse("its reduction '{}' is not known", printable(reduction));
  const auto ones = [](const Value& like) { return broadcast(number(like, 1), like.shape); };
  const auto wide = [](const Value& x) { return x.is_float() ? x : cast(x, kind(DType::kInt64)); };
  const Value counts = scatter(ones(wide(data)), ones(wide(updates)), kAdd);
  return cast(binary(data.is_float() ? kDivide : kFloorDivide,
                     scatter(wide(data), wide(updates), kAdd), counts),
              data);
}

// With fixed indices, each slice of the result is one of the data's or one of the updates'. Every
// backend can do that.
Value scattered_by_gathering(const Value& data, const Value& points, const Value& updates) {
  const Shape indexed(data.shape.begin(), data.shape.begin() + points.size(-1));
  const int64_t slices = element_count(indexed);
  const Shape targets = integers_of(gather_points(counting(DType::kInt32, indexed), points));
  Budget::spend(slices, sizeof(int64_t));
  Shape sources = Operand::same_places(slices);
  for (int64_t i = 0; i < std::ssize(targets); ++i) sources[targets[i]] = slices + i;
  const Value both =
      concatenate({reshape(data, {slices, -1}), reshape(updates, {std::ssize(targets), -1})}, 0);
  return reshape(gather(both, integer_list(sources), 0), data.shape);
}

Results lower_scatter_nd(const Operator& op) {
  const Value points = points_in(op.input(0), op.input(1), 0);
  return reduced_by(op,
                    [&](const Value& data, const Value& updates, std::optional<Binary::Kind> join) {
                      if (!join && points.is_constant() && !points.is_data && !updates.is_empty())
                        return scattered_by_gathering(data, points, updates);
                      return scatter_points(data, points, updates, join);
                    });
}

// `indices` has a position along the axis for each element that it covers of the other axes.
Value offsets_along(const Shape& shape, int64_t axis, const Value& indices) {
  const Value own = cast(indices, kind(DType::kInt64));
  const Shape strides = strides_of(shape);
  Value offsets = own * number(own, static_cast<double>(strides[axis]));
  for (int64_t other = 0; other < own.rank(); ++other) {
    if (other == axis || own.shape[other] == 1) continue;
    if (own.shape[other] > shape[other])
      refuse("indices of shape {} do not fit shape {}", to_string(own.shape), to_string(shape));
    Shape line(own.rank(), 1);
    line[other] = own.shape[other];
    offsets = offsets + counting(own.type, line) * number(own, static_cast<double>(strides[other]));
  }
  const Value is_inside =
      binary(Binary::Kind::kMinimum, binary(Binary::Kind::kLessEqual, number(own, 0), own),
             binary(Binary::Kind::kLess, own, number(own, static_cast<double>(shape[axis]))));
  return select(is_inside, offsets, number(own, -1));
}

// Indices that are the same all along the last axes, as PyTorch writes an assignment to rows, are
// given without those axes.
Value indices_of_rows(const Value& indices, const Shape& shape, int64_t axis) {
  const std::optional<Value> source =
      indices.assembler != nullptr ? indices.assembler->before_broadcast(indices) : std::nullopt;
  int64_t rank = indices.rank();
  while (source && rank > axis + 1 && source->shape[rank - 1] == 1 &&
         indices.shape[rank - 1] == shape[rank - 1])
    --rank;
  if (rank == indices.rank()) return indices;
  return broadcast(reshape(*source, {source->shape.begin(), source->shape.begin() + rank}),
                   {indices.shape.begin(), indices.shape.begin() + rank});
}

Results lower_scatter_elements(const Operator& op) {
  const Shape shape = op.operand().shape();
  const int64_t axis = axis_in(op.operand().stored(), op.integer("axis", 0));
  const Value all = op.input(1);
  all.expect_rank(std::ssize(shape));
  if (all.shape != op.operand(2).shape()) refuse("its indices and its updates differ in shape");
  const Value indices = from_start(indices_of_rows(all, shape, axis), {shape[axis]});
  const Shape rows(shape.begin(), shape.begin() + indices.rank());
  const Value offsets = offsets_along(rows, axis, indices);
  return reduced_by(op,
                    [&](const Value& data, const Value& updates, std::optional<Binary::Kind> join) {
                      return scatter_rows(data, element_count(rows), offsets, updates, join);
                    });
}

// Each row of the batch has its own place in a cache.
Results lower_tensor_scatter(const Operator& op) {
  const Value cache = op.input(0);
  const Value update = op.input(1);
  const int64_t axis = axis_in(cache, op.integer("axis", -2));
  if (axis == 0) refuse("its axis is that of the batch");
  update.expect_rank(cache.rank());
  Shape line(axis + 1, 1);
  line[axis] = update.shape[axis];
  Value places = counting(DType::kInt64, line);
  line.assign(axis + 1, 1);
  line[0] = cache.shape[0];
  if (op.has_input(2)) places = places + reshape(cast(op.input(2), places), line);
  if (op.text("mode", "linear") == "circular")
    places = binary(Binary::Kind::kFloorModulo, places,
                    number(places, static_cast<double>(cache.shape[axis])));
  const Shape rows(cache.shape.begin(), cache.shape.begin() + axis + 1);
  places = broadcast(places, {update.shape.begin(), update.shape.begin() + axis + 1});
  return scatter_rows(cache, element_count(rows), offsets_along(rows, axis, places), update);
}

// The indices count through the whole result.
Results lower_max_unpool(const Operator& op) {
  const Value x = op.input();
  Shape shape = x.shape;
  const std::vector<WindowAxis> windows = windows_of(op, shape, op.integers("kernel_shape"));
  for (size_t i = 0; i < windows.size(); ++i)
    shape[2 + i] = windows[i].span(shape[2 + i]) - windows[i].before - windows[i].after;
  if (op.has_input(2)) shape = op.list(2, "output_shape");
  const Value zeros = broadcast(number(x, 0), shape);
  return scatter_rows(zeros, zeros.elements(), op.input(1), x);
}

}  // namespace

Lowerings scatter_lowerings() {
  return {
      {"MaxUnpool", {lower_max_unpool, "kernel_shape pads strides"}},
      {"Scatter", {lower_scatter_elements, "axis"}},
      {"ScatterElements", {lower_scatter_elements, "axis reduction"}},
      {"ScatterND", {lower_scatter_nd, "reduction"}},
      {"TensorScatter", {lower_tensor_scatter, "axis mode"}},
  };
}

}  // namespace tegula::onnx
