#include "graph/infer_decoder.h"

#include <algorithm>

#include "graph/kinds.h"
#include "kernels/decoder.h"

namespace tegula {
namespace {

tl::unexpected<Error> misfit() { return fail("its tensors do not fit it"); }

}  // namespace

int64_t page_elements(int64_t key_size, int64_t value_size) {
  return kernels::kPanel * (key_size + round_up(value_size, kernels::kWidestLanes));
}

bool DecoderInference::are_floats() const {
  return output_type == DType::kFloat32 && std::ranges::all_of(inputs, [&](TensorId id) {
           return graph.tensors[id].type == DType::kFloat32;
         });
}

bool DecoderInference::has_weights(const BlockFormat& format) const {
  if (inputs.size() < 3 || inputs.size() > 4 || output_type != DType::kFloat32 ||
      (format.bits != 4 && format.bits != 8) || format.block < 1 ||
      format.block > BlockFormat::kLargest || format.block % kernels::kWidestLanes != 0 ||
      format.zero_point < INT8_MIN || format.zero_point > UINT8_MAX)
    return false;
  const Tensor& steps = input(1);
  if (!is_8_bit(steps.type) || steps.shape.size() != 2 || steps.shape[1] % format.block != 0)
    return false;
  const Shape blocks = {steps.shape[0], steps.shape[1] / format.block};
  for (size_t i = 2; i < inputs.size(); ++i) {
    if (!input(i).is_constant() || input(i).shape != blocks ||
        input(i).type != (i == 2 ? DType::kFloat32 : steps.type))
      return false;
  }
  return steps.is_constant();
}

bool DecoderInference::has_heads(size_t i, const Rearranged& view) const {
  return i < inputs.size() && input(i).type == DType::kFloat32 && view.shape.size() == 4 &&
         view.element_bytes == sizeof(float) && checked_size(view, std::array{input(i).bytes()});
}

Result<Shape> DecoderInference::operator()(const BlockProduct& op) const {
  if (!has_weights(op.format) || input(0).type != DType::kFloat32 || input(0).shape.empty())
    return misfit();
  if (round_up(input(0).channels(), op.format.block) != input(1).shape[1]) {
    return fail("weights of shape {} do not fit an input of shape {}", to_string(input(1).shape),
                to_string(input(0).shape));
  }
  Shape shape = input(0).shape;
  shape.back() = input(1).shape[0];
  return shape;
}

Result<Shape> DecoderInference::operator()(const BlockRows& op) const {
  if (!has_weights(op.format) || input(0).type != DType::kInt64) return misfit();
  Shape shape = input(0).shape;
  shape.push_back(input(1).shape[1]);
  return shape;
}

Result<Shape> DecoderInference::operator()(const StoreKeys& op) const {
  if ((inputs.size() != 2 && inputs.size() != 4) || !has_heads(0, op.keys) ||
      !has_heads(1, op.values) || !is_one_of(output_type, {DType::kFloat32, DType::kInt16}))
    return misfit();
  const Shape& keys = op.keys.shape;
  if (!std::equal(keys.begin(), keys.end() - 1, op.values.shape.begin())) {
    return fail("keys of shape {} do not fit values of shape {}", to_string(keys),
                to_string(op.values.shape));
  }
  Shape shape = {divide_up(keys[2], kernels::kPanel), keys[0] * keys[1],
                 page_elements(keys[3], op.values.shape[3])};
  if (inputs.size() == 2) return shape;
  if (input(2).shape.size() == shape.size()) shape[0] = input(2).shape[0];
  if (input(2).shape != shape || input(2).type != output_type || input(2).is_constant() ||
      input(3).type != DType::kInt64 || input(3).shape != Shape{keys[0]})
    return misfit();
  return shape;
}

Result<Shape> DecoderInference::operator()(const Attend& op) const {
  if (inputs.size() < 3 || inputs.size() > 4 || !has_heads(0, op.queries) ||
      output_type != DType::kFloat32 || op.value_size < 1 || op.value_size > kMaxElements ||
      op.window < 0)
    return misfit();
  Shape shape = op.queries.shape;
  const Tensor& cache = input(1);
  if (!is_one_of(cache.type, {DType::kFloat32, DType::kInt16}) || cache.shape.size() != 3 ||
      cache.shape[1] % shape[0] != 0 || shape[0] * shape[1] % cache.shape[1] != 0 ||
      cache.shape[2] != page_elements(shape[3], op.value_size))
    return fail("queries of shape {} do not fit its keys", to_string(shape));
  if (input(2).type != DType::kInt64 || input(2).shape != Shape{shape[0], shape[2]})
    return misfit();
  if (inputs.size() == 4) {
    shape[3] = input(3).channels();
    if (input(3).type != DType::kFloat32 || input(3).shape.size() != 4 ||
        broadcast_shape(input(3).shape, shape) != shape)
      return misfit();
  }
  shape[3] = op.value_size;
  return shape;
}

Result<Shape> DecoderInference::operator()(const Rotate& /*op*/) const {
  if (inputs.size() != 3 || !are_floats()) return misfit();
  const Shape& shape = input(0).shape;
  const Shape& angles = input(1).shape;
  if (input(0).channels() % 2 != 0 || angles != input(2).shape || angles.size() != shape.size() ||
      angles.back() != shape.back() || broadcast_shape(angles, shape) != shape)
    return misfit();
  return shape;
}

Result<Shape> DecoderInference::operator()(const NormalizeRows& /*op*/) const {
  if (inputs.size() < 2 || inputs.size() > 3 || !are_floats()) return misfit();
  for (size_t i = 1; i < inputs.size(); ++i) {
    if (!input(i).is_constant() || input(i).elements() != input(0).channels()) return misfit();
  }
  return input(0).shape;
}

Result<Shape> DecoderInference::operator()(const FixedFunction& op) const {
  if (inputs.size() != 1 || !are_floats() || !exists(op.kind) || !curve_of(op.kind))
    return misfit();
  return input(0).shape;
}

}  // namespace tegula
