#include "import/indexing.h"

#include <algorithm>

#include "base/elements.h"
#include "import/onnx/ops/table.h"
#include "import/onnx/tensors.h"

// Operators that make or take indices and shapes.
namespace tegula::onnx {
namespace {

using enum DType;
using enum Binary::Kind;

Operand gathered(const Operator& op) {
  const int64_t axis = op.integer("axis", 0);
  const Value indices = from_start(op.input(1), {op.operand().size(axis)});
  const Operand x =
      indices.rank() <= 1 ? op.operand().movable() : op.operand().movable().in_order();
  if (indices.rank() > 1) return Operand(gather(x.stored(), indices, axis), {}, x.is_real());
  const Operand chosen = x.with(
      gather(x.stored(), indices.rank() == 0 ? with_axis(indices, 0) : indices, x.place(axis)));
  if (indices.rank() == 1) return chosen;
  Shape shape = chosen.shape();
  shape.erase(shape.begin() + axis_in(x.stored(), axis));
  return chosen.reshaped(shape);
}

Results lower_gather_elements(const Operator& op) {
  const int64_t axis = op.integer("axis", 0);
  const Operand x = op.operand().movable().along(axis);
  op.operand(1).stored().expect_rank(x.rank());
  const Value indices = from_start(op.operand(1).arranged(x.places()).stored(), {x.size(axis)});
  const int64_t last = x.rank() - 1;
  Value data = x.stored();
  for (int64_t i = 0; i < last; ++i) data = take(data, i, {0, indices.shape[i]});
  return x.with(apply(Gather{last, last}, {data, indices}, data));
}

Results lower_gather_nd(const Operator& op) {
  const int64_t batch_axes = op.integer("batch_dims", 0);
  return gather_points(op.input(0), points_in(op.input(0), op.input(1), batch_axes), batch_axes);
}

// Each row's first so many steps are reversed, and the rest stay.
Results lower_reverse_sequence(const Operator& op) {
  const int64_t time_axis = op.integer("time_axis", 0);
  if ((time_axis != 0 && time_axis != 1) || op.integer("batch_axis", 1) != 1 - time_axis)
    refuse("its batch and time must be the first two axes");
  Shape order = Operand::same_places(std::max<int64_t>(op.operand().rank(), 2));
  if (time_axis == 0) std::swap(order[0], order[1]);
  const Value rows = op.operand().transposed(order).value();
  const Value lengths = reshape(op.input(1), {rows.size(0), 1});
  const Value steps = counting(lengths.type, {rows.size(1)});
  const Value sources =
      select(binary(kLess, steps, lengths), lengths - number(lengths, 1) - steps, steps);
  return Operand(gather(rows, sources, 1, 1)).transposed(order);
}

Results lower_one_hot(const Operator& op) {
  const auto depth = std::clamp<int64_t>(cast_element<int64_t>(number_of(op.constant(1, "depth"))),
                                         -1, kMaxElements);
  const Value values = op.input(2);
  const Operand result =
      one_hot(from_start(cast(op.input(0), kind(kInt64)), {depth}), depth, op.integer("axis", -1),
              take(values, 0, {1, 1}), take(values, 0, {0, 1}));
  return result.typed(op.operand(2).source_type());
}

// Each element's column index minus its row index.
Value diagonals(const Value& x) {
  return counting(kInt64, {1, x.size(-1)}) - counting(kInt64, {x.size(-2), 1});
}

Results lower_trilu(const Operator& op) {
  const Value x = op.input();
  const Value k = op.has_input(1) ? reshape(op.input(1), {}) : number(kind(kInt64), 0);
  return select(op.flag("upper", true) ? binary(kLessEqual, k, diagonals(x))
                                       : binary(kLessEqual, diagonals(x), k),
                x, number(x, 0));
}

Results lower_eye_like(const Operator& op) {
  const Value x = op.input();
  const Value ones =
      binary(kEqual, diagonals(x), number(kind(kInt64), static_cast<double>(op.integer("k", 0))));
  return cast_to(
      ones, static_cast<int32_t>(op.integer("dtype", inheriting(op.operand(), {}).source_type())));
}

Results lower_shape(const Operator& op) {
  const Subscript part{.begin = op.integer("start", 0), .end = op.integer("end", kMaxRank)};
  return as_indices(subscripted(integer_list(op.operand().shape(), kInt64), {&part, 1}));
}

Operand tensor_in(const Operator& op) {
  const std::optional<Initializer>& tensor = op.attribute("value").tensor;
  if (!tensor) refuse("its value is not a tensor");
  return Operand(tensor->decode()).typed(tensor->type, true);
}

// The reader turns most Constant nodes into constants itself. This handles those whose value is an
// attribute of a function call.
Results lower_constant(const Operator& op) {
  if (op.has("value_ints")) return integer_list(op.attribute("value_ints").integers, kInt64);
  if (op.has("value_int"))
    return reshape(integer_list(op.attribute("value_int").integers, kInt64), {});
  if (op.has("value_floats")) {
    const std::vector<float>& reals = op.attribute("value_floats").reals;
    return constant(kind(kFloat32), {std::ssize(reals)}, [&](int64_t i) { return reals[i]; });
  }
  return op.has("value_float") ? number(kind(kFloat32), op.real("value_float", 0)) : tensor_in(op);
}

Results lower_constant_of_shape(const Operator& op) {
  const Operand value = op.has("value") ? tensor_in(op) : number(kind(kFloat32), 0);
  return Operand(broadcast(reshape(value.stored(), {}), op.list(0, "shape")))
      .typed(value.source_type(), true);
}

}  // namespace

Value from_start(const Value& indices, const Shape& sizes) {
  if (indices.is_empty()) return indices;
  if (indices.is_float()) refuse("its indices must be integers");
  const Value wide = size_of(indices.type) < 4 ? cast(indices, kind(kInt32)) : indices;
  const Value all = integer_list(sizes, wide.type);
  return wide - (sizes.size() == 1 ? reshape(all, {}) : all) * clamp(wide, {-1, 0});
}

Value points_in(const Value& data, const Value& points, int64_t first_axis) {
  Shape sizes;
  for (int64_t i = 0; i < points.size(-1); ++i) sizes.push_back(data.size(first_axis + i));
  return from_start(points, sizes);
}

Lowerings indexing_lowerings() {
  return {
      {"Constant", {lower_constant, "value value_float value_floats value_int value_ints"}},
      {"ConstantOfShape", {lower_constant_of_shape, "value"}},
      {"EyeLike", {lower_eye_like, "dtype k"}},
      {"Gather",
       {[](const Operator& op) { return gathered(op).typed(op.operand().source_type()); }, "axis"}},
      {"GatherElements", {lower_gather_elements, "axis"}},
      {"GatherND", {lower_gather_nd, "batch_dims"}},

      {"OneHot", {lower_one_hot, "axis"}},
      {"Range",
       {[](const Operator& op) {
          return range(op.constant(0, "start"), op.constant(1, "limit"), op.constant(2, "delta"),
                       op.input());
        },
        "stash_type"}},
      {"ReverseSequence", {lower_reverse_sequence, "batch_axis time_axis"}},

      {"Shape", {lower_shape, "end start"}},
      {"Size", {[](const Operator& op) {
         return as_indices(
             number(kind(kInt64), static_cast<double>(op.operand().stored().elements())));
       }}},
      {"Trilu", {lower_trilu, "upper"}},
  };
}

}  // namespace tegula::onnx
