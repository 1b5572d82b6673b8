#pragma once

#include "export/draft.h"

namespace tegula::exporting::onnx {

struct Attribute {
  std::string name;
  std::variant<int64_t, float, Shape, std::string> value;
};
using Attributes = std::vector<Attribute>;

/// A graph in ONNX's operators. A tensor with a scale is integers: what computes with it gets it
/// through a DequantizeLinear, and a QuantizeLinear makes it.
class Model : public Draft<Attributes> {
 public:
  /// The lowest that serves, since vendors' tools are slow to take new ones.
  int64_t opset = 17;
  std::set<Id> packed;  ///< Constants with two 4-bit values in a byte.

  Id integers(const Shape& values) { return list(values, DType::kInt64); }
  Id real_number(double value) { return number({.type = DType::kFloat32}, value); }

  /// Dequantized, if it has a scale.
  Id real(Id id);
  /// Quantized, if `kind` has a scale.
  Id stepped(Id id, const Tensor& kind);
  /// The same bytes with the scale and zero point of `kind`.
  Id relabelled(Id id, const Tensor& kind);
  /// A constant with a scale for each position along an axis, or for each block along it.
  Id dequantized_constant(FileTensor steps, int64_t block = 0);

  /// With the shape that the inputs broadcast to, and the type of the first.
  Id combine(const std::string& name, Id a, Id b, Attributes attributes = {});
  Id unary(const std::string& name, Id id, Attributes attributes = {}) {
    return apply(name, {id}, Tensor(tensors[id]), std::move(attributes));
  }
  /// Between stored values.
  Id cast(Id id, DType type);
  /// Of a tensor with no scale.
  Id hold(Id id, Clamp limits);
  /// An operator that moves or chooses the elements of its first input, and so keeps its steps.
  Id move(const std::string& name, std::vector<Id> operands, const Shape& shape,
          Attributes attributes = {});

  Id reshape(Id id, const Shape& shape) override;
  Id slice(Id id, const Shape& first, const Shape& counts, const Shape& steps) override;
  Id transpose(Id id, const Shape& axes) override {
    return move("Transpose", {id}, permuted(shape_of(id), axes), {{"perm", axes}});
  }
  Id broadcast(Id id, const Shape& shape) override {
    return move("Expand", {id, integers(shape)}, shape);
  }
  Id pad(Id id, const Shape& before, const Shape& after, uint64_t fill) override;
  Id concatenate(const std::vector<Id>& parts, int64_t axis) override;

 private:
  std::vector<Id> with_steps(Id id, const Tensor& kind);

  std::map<Id, Id> reals_;
  std::map<Id, Id> before_reshapes_;
  std::map<std::tuple<DType, float, int32_t>, std::array<Id, 2>> steps_;
};

int32_t type_code(DType type);

}  // namespace tegula::exporting::onnx
