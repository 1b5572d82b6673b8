#include "export/onnx/model.h"

#include "import/onnx/model.h"
#include "import/refusal.h"

namespace tegula::exporting::onnx {
namespace {

// From this one on, QuantizeLinear has int16, int4 and blocks.
constexpr int64_t kOpsetWithMoreSteps = 21;

Tensor floats_like(const Tensor& tensor) {
  return {.type = DType::kFloat32, .shape = tensor.shape};
}

}  // namespace

int32_t type_code(DType type) {
  using enum DType;
  using enum tegula::onnx::TypeCode;
  static const std::map<DType, int32_t> codes = {
      {kFloat32, kFloatCode},      {kUInt8, kUInt8Code},   {kInt8, kInt8Code},
      {kUInt16, kUInt16Code},      {kInt16, kInt16Code},   {kInt32, kInt32Code},
      {kInt64, kInt64Code},        {kBool, kBoolCode},     {kFloat16, kHalfCode},
      {kFloat64, kDoubleCode},     {kUInt32, kUInt32Code}, {kUInt64, kUInt64Code},
      {kBfloat16, kBrainFloatCode}};
  return codes.at(type);
}

// A pair of operators shares its constants, which is how runtimes see that it is a pair.
std::vector<Id> Model::with_steps(Id id, const Tensor& kind) {
  const DType type = kind.type;
  const int32_t zero_point = kind.zero_point;
  if (type == DType::kInt16) opset = kOpsetWithMoreSteps;
  const auto [known, is_new] = steps_.try_emplace({type, kind.scale, zero_point});
  if (is_new) known->second = {real_number(kind.scale), number({.type = type}, zero_point)};
  return {id, known->second[0], known->second[1]};
}

Id Model::real(Id id) {
  const Tensor own = tensors[id];
  if (own.scale == 0) return id;
  if (!reals_.contains(id))
    reals_[id] = apply("DequantizeLinear", with_steps(id, own), floats_like(own));
  return reals_[id];
}

Id Model::stepped(Id id, const Tensor& kind) {
  const Tensor result = like(kind, shape_of(id));
  return result.scale == 0 ? id : apply("QuantizeLinear", with_steps(id, result), result);
}

Id Model::relabelled(Id id, const Tensor& kind) {
  Tensor own = tensors[id];
  if (own.scale == kind.scale && own.zero_point == kind.zero_point) return id;
  std::tie(own.scale, own.zero_point) = std::tie(kind.scale, kind.zero_point);
  return own.is_constant() ? add({own}) : apply("Identity", {id}, own);
}

Id Model::dequantized_constant(FileTensor steps, int64_t block) {
  const bool has_4_bits = std::ssize(steps.data) < steps.bytes();
  if (block > 0 || has_4_bits) opset = kOpsetWithMoreSteps;
  const int64_t count = std::ssize(steps.scales);
  const Shape shape = block > 0    ? Shape{steps.shape[0], count / steps.shape[0]}
                      : count == 1 ? Shape()
                                   : Shape{count};
  std::vector operands = {
      add(steps), add({{.type = DType::kFloat32, .shape = shape, .data = Bytes(steps.scales)}})};
  if (has_4_bits) packed.insert(operands[0]);
  if (!has_4_bits && block == 0)
    operands.push_back(number({.type = steps.type}, steps.zero_point, shape));
  Attributes attributes = {{"axis", steps.scale_axis}};
  if (block > 0) attributes.push_back({"block_size", block});
  return apply("DequantizeLinear", operands, floats_like(steps), attributes);
}

Id Model::combine(const std::string& name, Id a, Id b, Attributes attributes) {
  return apply(name, {a, b},
               like(tensors[a], importing::must(broadcast_shape(shape_of(a), shape_of(b)))),
               std::move(attributes));
}

Id Model::cast(Id id, DType type) {
  if (tensors[id].type == type) return relabelled(id, {});
  return apply("Cast", {id}, {.type = type, .shape = shape_of(id)},
               {{"to", int64_t{type_code(type)}}});
}

Id Model::hold(Id id, Clamp limits) {
  const Tensor kind = tensors[id];
  if (limits.low == -INFINITY && limits.high == INFINITY) return id;
  if (kind.type == DType::kFloat32 && limits.low == 0 && limits.high == INFINITY)
    return unary("Relu", id);
  const auto limit = [&](float value) {
    if (std::isinf(value)) return kNoTensor;
    return number(
        kind, kind.type == DType::kInt32 ? std::clamp<double>(value, INT32_MIN, INT32_MAX) : value);
  };
  return apply("Clip", {id, limit(limits.low), limit(limits.high)}, kind);
}

Id Model::move(const std::string& name, std::vector<Id> operands, const Shape& shape,
               Attributes attributes) {
  const Tensor kind = tensors[operands[0]];
  operands[0] = real(operands[0]);
  return stepped(apply(name, operands, like(tensors[operands[0]], shape), std::move(attributes)),
                 kind);
}

Id Model::reshape(Id id, const Shape& shape) {
  if (shape_of(id) == shape) return id;
  if (before_reshapes_.contains(id)) return reshape(before_reshapes_[id], shape);
  if (FileTensor own = tensors[id]; own.is_constant()) {
    own.shape = shape;
    return add(own);
  }
  const Id result = move("Reshape", {id, integers(shape)}, shape);
  before_reshapes_[result] = id;
  return result;
}

Id Model::slice(Id id, const Shape& first, const Shape& counts, const Shape& steps) {
  Shape ends;
  for (size_t axis = 0; axis < first.size(); ++axis) {
    const int64_t end = first[axis] + (counts[axis] - 1) * steps[axis] + (steps[axis] > 0 ? 1 : -1);
    ends.push_back(end < 0 ? INT32_MIN : end);
  }
  return move(
      "Slice",
      {id, integers(first), integers(ends), integers(natural_order(first.size())), integers(steps)},
      counts);
}

Id Model::pad(Id id, const Shape& before, const Shape& after, uint64_t fill) {
  const Tensor kind = tensors[id];
  const auto value = load_element<double>(reinterpret_cast<const uint8_t*>(&fill), kind.type, 0);
  Shape shape = kind.shape;
  for (size_t axis = 0; axis < shape.size(); ++axis) shape[axis] += before[axis] + after[axis];
  Shape margins = before;
  margins.insert(margins.end(), after.begin(), after.end());
  if (kind.scale == 0 && kind.type == DType::kInt16) {  // Runtimes lack it.
    return cast(pad(cast(id, DType::kInt32), before, after,
                    static_cast<uint32_t>(static_cast<int32_t>(value))),
                kind.type);
  }
  return move(
      "Pad",
      {id, integers(margins),
       kind.scale > 0 ? real_number((value - kind.zero_point) * kind.scale) : number(kind, value)},
      shape);
}

Id Model::concatenate(const std::vector<Id>& parts, int64_t axis) {
  Shape shape = shape_of(parts[0]);
  std::vector operands = {parts[0]};
  for (const Id part : std::span(parts).subspan(1)) {
    shape[axis] += shape_of(part)[axis];
    operands.push_back(real(part));
  }
  return move("Concat", operands, shape, {{"axis", axis}});
}

}  // namespace tegula::exporting::onnx
