#include "export/tflite/model.h"

#include "embedded/rounding.h"
#include "graph/quantization.h"
#include "import/refusal.h"

namespace tegula::exporting::lite {
namespace {

bool is_alike(const Tensor& a, const Tensor& b) {
  return a.shape == b.shape && a.scale == b.scale && a.zero_point == b.zero_point;
}

// Neighbouring axes that a transposition keeps together become one, and axes of size 1 go.
std::pair<Shape, Shape> with_fewest_axes(const Shape& shape, Shape axes) {
  std::erase_if(axes, [&](int64_t axis) { return shape[axis] == 1; });
  std::map<int64_t, int64_t> sizes;  // By each run's first axis.
  Shape runs;
  for (size_t i = 0; i < axes.size(); ++i) {
    if (i == 0 || axes[i] < axes[i - 1] || element_count(shape, axes[i - 1] + 1, axes[i]) != 1)
      sizes[runs.emplace_back(axes[i])] = 1;
    sizes[runs.back()] *= shape[axes[i]];
  }
  Shape merged;
  for (const auto& [axis, size] : sizes) merged.push_back(size);
  for (int64_t& axis : runs) axis = std::distance(sizes.begin(), sizes.find(axis));
  return {merged, runs};
}

}  // namespace

Id Model::view(Id id, const Tensor& like) {
  if (is_alike(tensors[id], like)) return id;
  const Id origin = unshaped(id);
  if (is_alike(tensors[origin], like)) return origin;
  if (tensors[origin].is_constant() && tensors[origin].scales.empty()) {
    Tensor constant = Draft::like(like, like.shape);
    constant.data = tensors[origin].data;
    return add({constant});
  }
  for (auto [known, end] = views_.equal_range(origin); known != end; ++known) {
    if (is_alike(tensors[known->second], like)) return known->second;
  }
  const Id result = copy(origin, like);
  origins_[result] = origin;
  return views_.emplace(origin, result)->second;
}

Id Model::copy(Id id, const Tensor& like) {
  const Tensor result = Draft::like(like, like.shape);
  const std::vector<int32_t> sizes(like.shape.begin(), like.shape.end());
  return apply("RESHAPE", {id, integers(result.shape)}, result,
               [=](auto& builder) { return file::CreateReshapeOptionsDirect(builder, &sizes); });
}

std::optional<std::pair<Id, Shape>> Model::before_transposition(Id id) const {
  return transpositions_.contains(id) ? std::optional(transpositions_.at(id)) : std::nullopt;
}

Id Model::combine(const std::string& name, Id a, Id b) {
  const Shape shape = importing::must(broadcast_shape(shape_of(a), shape_of(b)));
  return apply(name, {a, b}, like(tensors[a], shape),
               arithmetic_options(name, file::Activation::None));
}

Id Model::cast(Id id, DType type) {
  const Tensor result{.type = type, .shape = shape_of(id)};
  return tensors[id].type == type ? view(id, result) : apply("CAST", {id}, result);
}

// QUANTIZE does not go this way.
Id Model::widen(Id id, float scale) {
  const Tensor own = tensors[id];
  Tensor wide{.type = DType::kInt16, .shape = own.shape, .scale = own.scale};
  const Id stored = apply("CAST", {id}, wide);
  if (own.zero_point == 0 && scale == own.scale) return stored;
  const Id zero_point = number(wide, own.zero_point);
  wide.scale = scale;
  return apply("SUB", {stored, zero_point}, wide, arithmetic_options("SUB", {}));
}

Id Model::hold(Id id, Clamp limits) {
  const Tensor kind = tensors[id];
  const bool is_float = kind.type == DType::kFloat32;
  if (is_float) {
    static const std::map<std::pair<float, float>, std::string> operators = {
        {{0, INFINITY}, "RELU"}, {{0, 6}, "RELU6"}, {{-1, 1}, "RELU_N1_TO_1"}};
    if (const auto found = operators.find({limits.low, limits.high}); found != operators.end())
      return unary(found->second, id);
  }
  const IntegerRange all = range_of(kind.type);
  const bool is_wide = is_float || kind.type == DType::kInt64;
  // These give their second input unless the first compares as better, so NaN passes.
  if (limits.low > (is_wide ? -INFINITY : static_cast<float>(all.low)))
    id = combine("MAXIMUM", number(kind, limits.low), id);
  if (limits.high < (is_wide ? INFINITY : static_cast<float>(all.high)))
    id = combine("MINIMUM", number(kind, limits.high), id);
  return id;
}

Id Model::slice(Id id, const Shape& first, const Shape& counts, const Shape& steps) {
  const Shape shape = shape_of(id);
  // Slices have at most five axes, so a larger tensor is cut along one axis at a time.
  if (shape.size() > 5) {
    Shape sizes = shape;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      if (counts[axis] == shape[axis] && steps[axis] == 1) continue;
      const int64_t outer = element_count(sizes, 0, axis);
      const int64_t inner = element_count(sizes, axis + 1);
      id = slice(reshape(id, {outer, shape[axis], inner}), {0, first[axis], 0},
                 {outer, sizes[axis] = counts[axis], inner}, {1, steps[axis], 1});
    }
    return reshape(id, counts);
  }
  const Tensor result = like(tensors[id], counts);
  if (steps == Shape(steps.size(), 1))
    return apply("SLICE", {id, integers(first), integers(counts)}, result);
  Shape ends;
  int32_t open_ends = 0;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    ends.push_back(first[axis] + (counts[axis] - 1) * steps[axis] + (steps[axis] > 0 ? 1 : -1));
    open_ends |= (ends.back() < 0 ? 1 : 0) << axis;
  }
  return apply(
      "STRIDED_SLICE", {id, integers(first), integers(ends), integers(steps)}, result,
      [=](auto& builder) { return file::CreateStridedSliceOptions(builder, 0, open_ends); });
}

Id Model::transpose(Id id, const Shape& axes) {
  if (const auto before = before_transposition(id))
    return write_transposition(*this, before->first, permuted(before->second, axes));
  const Shape result = permuted(shape_of(id), axes);
  const auto [shape, order] =
      axes.size() > 4 ? with_fewest_axes(shape_of(id), axes) : std::pair{shape_of(id), axes};
  if (shape.size() > 6) importing::refuse("it transposes more than 6 axes");
  const Id source = reshape(id, shape);
  const Id moved =
      apply("TRANSPOSE", {source, integers(order)}, like(tensors[id], permuted(shape, order)));
  transpositions_[moved] = {source, order};
  return reshape(moved, result);
}

Id Model::broadcast(Id id, const Shape& shape) {
  return apply("BROADCAST_TO", {id, integers(shape)}, like(tensors[id], shape));
}

Id Model::pad(Id id, const Shape& before, const Shape& after, uint64_t fill) {
  Tensor result = like(tensors[id], shape_of(id));
  const auto value = load_element<double>(reinterpret_cast<const uint8_t*>(&fill), result.type, 0);
  if (before.size() > 4) {
    for (size_t axis = 0; axis < before.size(); ++axis) {
      if (before[axis] + after[axis] == 0) continue;
      id = pad(reshape(id, {element_count(result.shape, 0, axis), result.shape[axis],
                            element_count(result.shape, axis + 1)}),
               {0, before[axis], 0}, {0, after[axis], 0}, fill);
      result.shape[axis] += before[axis] + after[axis];
    }
    return reshape(id, result.shape);
  }
  Shape margins;
  for (size_t axis = 0; axis < before.size(); ++axis) {
    margins.insert(margins.end(), {before[axis], after[axis]});
    result.shape[axis] += before[axis] + after[axis];
  }
  const Id amounts = reshape(integers(margins), {std::ssize(before), 2});
  if (value == result.zero_point) return apply("PAD", {id, amounts}, result);
  return apply("PADV2", {id, amounts, number(result, value)}, result);
}

Id Model::concatenate(const std::vector<Id>& parts, int64_t axis) {
  Tensor result = like(tensors[parts[0]], shape_of(parts[0]));
  for (size_t i = 1; i < parts.size(); ++i) result.shape[axis] += shape_of(parts[i])[axis];
  return apply("CONCATENATION", parts, result, [=](auto& builder) {
    return file::CreateConcatenationOptions(builder, static_cast<int32_t>(axis));
  });
}

void Model::guard_against_overwriting() {
  finish();
  const auto overwrites = [](const Operation& own) {
    return is_one_of<std::string_view>(own.name, {"ADD", "SUB", "MUL", "DIV", "SOFTMAX"});
  };
  std::vector<int64_t> uses(tensors.size());
  std::vector<bool> is_made_in_place(tensors.size());
  std::vector<bool> is_overwritten(tensors.size());
  for (const Id id : outputs) ++uses[id];
  for (const Operation& own : operations) {
    for (const Id id : own.inputs) {
      ++uses[id];
      is_overwritten[id] = is_overwritten[id] || overwrites(own);
    }
    if (overwrites(own)) is_made_in_place[own.outputs[0]] = true;
  }
  for (Operation& own : std::exchange(operations, {})) {
    if (own.name == "RESHAPE" && is_made_in_place[own.inputs[0]] && uses[own.inputs[0]] > 1 &&
        is_overwritten[own.outputs[0]] && uses[own.outputs[0]] == 1) {
      // Tensors of a few bytes are never shared, so a scalar needs no copy.
      if (!shape_of(own.inputs[0]).empty()) own.inputs[0] = concatenate({own.inputs[0]}, 0);
    }
    operations.push_back(std::move(own));
  }
}

Options arithmetic_options(std::string_view name, file::Activation activation) {
  // Without the `false`, int16 scales that are powers of two would be rounded in another way.
  if (name == "ADD")
    return [=](auto& builder) { return file::CreateAddOptions(builder, activation, false); };
  if (name == "SUB")
    return [=](auto& builder) { return file::CreateSubOptions(builder, activation, false); };
  if (name == "MUL")
    return [=](auto& builder) { return file::CreateMulOptions(builder, activation); };
  if (name == "DIV")
    return [=](auto& builder) { return file::CreateDivOptions(builder, activation); };
  return {};
}

std::optional<file::Activation> activation_for(Clamp clamp, const Tensor& result) {
  using enum file::Activation;
  if (clamp.low == -INFINITY && clamp.high == INFINITY) return None;
  for (const auto& [activation, real] : {std::pair{None, Clamp()},
                                         {Relu, {0, INFINITY}},
                                         {Relu6, {0, 6}},
                                         {ReluMinus1To1, {-1, 1}}}) {
    if (result.scale == 0) {
      if (clamp.low == real.low && clamp.high == real.high) return activation;
      continue;
    }
    const IntegerRange all = range_of(result.type);
    const IntegerRange wanted = range_of(result.type, clamp);
    if (tg_quantize(real.low, result.scale, result.zero_point, all.low, all.high) == wanted.low &&
        tg_quantize(real.high, result.scale, result.zero_point, all.low, all.high) == wanted.high)
      return activation;
  }
  return std::nullopt;
}

Id with_clamp(Model& model, Clamp clamp, const Tensor& result,
              const std::function<Id(file::Activation)>& write) {
  const std::optional<file::Activation> activation = activation_for(clamp, result);
  const Id id = write(activation.value_or(file::Activation::None));
  return activation ? id : model.hold(id, clamp);
}

}  // namespace tegula::exporting::lite
