#include "import/empty.h"

#include <algorithm>

#include "graph/quantization.h"
#include "import/movement.h"

namespace tegula::importing {
namespace {

template <typename... Ops>
bool is_any_of(const Primitive& op) {
  return (std::holds_alternative<Ops>(op) || ...);
}

// What a reduction gives for no values.
Value identity_for(const Reduce& op, const Value& like) {
  if (!op.chooses_a_value())
    return filled(like, {}, op.kind == Reduce::Kind::kProduct ? 1 : like.zero_point);
  const bool is_least = op.kind == Reduce::Kind::kMax;
  if (like.is_float()) return filled(like, {}, is_least ? -INFINITY : INFINITY);
  if (like.type == DType::kInt64)
    return reshape(integer_list({is_least ? INT64_MIN : INT64_MAX}, like.type), {});
  return filled(like, {}, is_least ? range_of(like.type).low : range_of(like.type).high);
}

std::optional<Shape> shape_of_result(const Primitive& op, const std::vector<Value>& inputs) {
  Shape shape = inputs[0].shape;
  if (is_any_of<Binary, Bitwise, Float64, Select>(op)) {
    for (const Value& input : inputs) shape = must(broadcast_shape(shape, input.shape));
  } else if (const auto* reshape = std::get_if<Reshape>(&op)) {
    shape = reshape->shape;
  } else if (const auto* gather = std::get_if<Gather>(&op)) {
    const Shape& indices = inputs[1].shape;
    if (gather->batch_axes < 0 || gather->batch_axes > std::ssize(indices)) return std::nullopt;
    shape.insert(shape.erase(shape.begin() + axis_in(inputs[0], gather->axis)),
                 indices.begin() + gather->batch_axes, indices.end());
  } else if (!is_any_of<Convert, L2Normalize, Lookup, Recode, Softmax, Unary>(op)) {
    return std::nullopt;
  }
  return shape;
}

}  // namespace

std::vector<Value> apply_to_empty(const Primitive& op, const std::vector<Value>& inputs,
                                  const std::vector<Value>& likes) {
  if (const auto* reduction = std::get_if<Reduce>(&op)) {
    Shape shape = inputs[0].shape;
    for (const int64_t axis : reduction->axes) shape[axis_in(inputs[0], axis)] = 1;
    return {broadcast(identity_for(*reduction, likes[0]), shape)};
  }
  const std::optional<Shape> shape = shape_of_result(op, inputs);
  if (shape && std::ranges::count(*shape, 0) > 0) return {empty(likes[0], *shape)};
  refuse("it reads a tensor of shape {}",
         to_string(std::ranges::find_if(inputs, &Value::is_empty)->shape));
}

std::optional<std::vector<Shape>> empty_shapes_from(
    const std::function<std::vector<Shape>(Assembler&, const StandIn&)>& lower) {
  // Lowerings take short cuts at a size of 1.
  constexpr std::array<int64_t, 3> kSizes = {2, 3, 4};
  std::vector<std::vector<Shape>> tries;
  for (const int64_t size : kSizes) {
    Assembler scratch;
    scratch.begin_layer("", "");
    Result<std::vector<Shape>> shapes = catching([&] {
      return lower(scratch, [&](const Value& value) {
        Value declared = value;
        std::ranges::replace(declared.shape, 0, size);
        return scratch.input(declared);
      });
    });
    if (!shapes) return std::nullopt;
    tries.push_back(std::move(*shapes));
  }
  const auto same_ranks = [](const auto& a, const auto& b) {
    return std::ranges::equal(a, b, {}, &Shape::size, &Shape::size);
  };
  if (!same_ranks(tries[0], tries[1]) || !same_ranks(tries[0], tries[2])) return std::nullopt;
  std::vector<Shape> shapes = tries[0];
  for (size_t i = 0; i < shapes.size(); ++i) {
    for (size_t axis = 0; axis < shapes[i].size(); ++axis) {
      const int64_t growth = tries[1][i][axis] - tries[0][i][axis];
      if (tries[2][i][axis] - tries[1][i][axis] != growth) return std::nullopt;
      shapes[i][axis] -= kSizes[0] * growth;
    }
    if (!check_possibly_empty_shape(shapes[i]) || element_count(shapes[i]) != 0)
      return std::nullopt;
  }
  return shapes;
}

}  // namespace tegula::importing
