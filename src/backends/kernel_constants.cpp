#include "backends/kernel_constants.h"

#include <algorithm>

#include "base/elements.h"

namespace tegula {

ChannelConstants::ChannelConstants(const Graph& graph, const Node& convolution, int32_t input_gain)
    : bias(folded_bias(graph, convolution, input_gain)),
      multipliers(std::get<Convolution>(convolution.op).multipliers) {}

void ChannelConstants::place(int64_t channel, kernels::Rescale* blocks, int64_t lane) const {
  kernels::Rescale& block = blocks[lane / kernels::kBlock];
  block.bias[lane % kernels::kBlock] = static_cast<int32_t>(bias[channel]);
  block.fraction[lane % kernels::kBlock] = multipliers[channel].fraction;
  block.exponent[lane % kernels::kBlock] = multipliers[channel].exponent;
}

kernels::OutputRange output_range(const Tensor& output, Clamp clamp) {
  const IntegerRange range = range_of(output.type, clamp);
  return {output.zero_point, range.low, range.high};
}

kernels::Rescale uniform_rescale(int32_t bias, Multiplier multiplier) {
  kernels::Rescale block{};
  std::ranges::fill(block.bias, bias);
  std::ranges::fill(block.fraction, multiplier.fraction);
  std::ranges::fill(block.exponent, multiplier.exponent);
  return block;
}

tg_binary scaled_binary(const Graph& graph, const Node& binary) {
  const auto& op = std::get<Binary>(binary.op);
  const Binary::Scaling scaling = op.scaling.value_or(Binary::Scaling());
  const IntegerRange range = range_of(graph.output(binary).type, op.clamp);
  tg_binary result{.kind = static_cast<int32_t>(op.kind),
                   .headroom_bits = static_cast<int16_t>(scaling.headroom_bits),
                   .rounding = static_cast<int16_t>(scaling.rounding),
                   .low = range.low,
                   .high = range.high};
  for (size_t i = 0; i < 3; ++i) {
    result.zero_points[i] = (i < 2 ? graph.input(binary, i) : graph.output(binary)).zero_point;
    result.fractions[i] = scaling.multipliers[i].fraction;
    result.exponents[i] = scaling.multipliers[i].exponent;
  }
  return result;
}

bool has_zero(const Tensor& integers, const uint8_t* data) {
  return with_element_type(integers.type, [&]<typename T>(T zero) {
    const std::span values(reinterpret_cast<const T*>(data), integers.elements());
    return std::ranges::find(values, zero) != values.end();
  });
}

bool may_divide_by_zero(const Graph& graph, const Node& node) {
  const auto* op = std::get_if<Binary>(&node.op);
  if (op == nullptr || !op->divides() || op->scaling) return false;
  const Tensor& divisors = graph.input(node, 1);
  return divisors.type != DType::kFloat32 &&
         (!divisors.is_constant() || has_zero(divisors, divisors.data.data()));
}

tg_cast_limits cast_limits(const Convert& op, DType to) {
  constexpr int64_t kWrapsToZero = int64_t{1} << 62;
  const bool saturates = op.kind == Convert::Kind::kSaturatingCast;
  if (to == DType::kInt64) return {INT64_MIN, INT64_MAX, 0};
  if (to != DType::kInt32 && !saturates) return {-kWrapsToZero, kWrapsToZero, 0};
  const IntegerRange range = range_of(to);
  return {range.low, range.high, saturates && to == DType::kInt32 ? range.high : 0};
}

bool pads_against_non_finite_weights(const Graph& graph, const Node& convolution) {
  const auto& [y, x] = std::get<Convolution>(convolution.op).window;
  const Tensor& weights = graph.input(convolution, 1);
  if (weights.type != DType::kFloat32 || y.before + y.after + x.before + x.after == 0) return false;
  const Constant& values = weights.data.unordered();
  const Bytes answer = values.form({"is finite", {}}, [&] {
    const Bytes all = values.decoded();
    int is_finite = 1;  // With no early exit, the loop is vectorised.
    for (const float weight : all.as<float>()) is_finite &= tg_is_finite(weight);
    return Bytes(std::vector{is_finite});
  });
  return answer.as<int>()[0] == 0;
}

std::vector<kernels::CopyAxis> broadcast_copy(const Shape& from, const Shape& to) {
  const Shape source = broadcast_strides(from, to.size());
  const Shape target = strides_of(to);
  std::vector<kernels::CopyAxis> axes;
  for (size_t axis = 0; axis < to.size(); ++axis)
    axes.push_back({to[axis], source[axis], target[axis]});
  return kernels::merge_axes(axes);
}

BoxCopy box_copy(const StridedCopy& op, size_t box, const Shape& source_steps,
                 const Shape& target_steps, int64_t element_bytes) {
  const StridedCopy::Box& part = op.boxes[box];
  BoxCopy copy;
  for (size_t axis = 0; axis < op.shape.size(); ++axis) {
    const int64_t source_step = source_steps[op.source_axes[axis]];
    copy.source_offset += part.source_start[axis] * source_step;
    copy.target_offset += part.target_start[axis] * target_steps[axis];
    copy.axes.push_back(
        {part.size[axis], source_step * part.source_step[axis], target_steps[axis]});
  }
  copy.axes.push_back({element_bytes, 1, 1});
  return copy;
}

}  // namespace tegula
