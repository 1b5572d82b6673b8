#include "backends/mcu/mcu.h"

#include "backends/mcu/lowering.h"
#include "base/text.h"

namespace tegula::mcu {
namespace {

// The kernels count in 32 bits, with room to spare for a window's padding.
constexpr int64_t kMostTensorBytes = int64_t{1} << 30;

uint8_t* address_of(const Operand& operand, const Frame& frame) {
  if (operand.place == Operand::Place::kScratch) return frame.scratch[0];
  if (operand.place == Operand::Place::kTensor) return frame.tensors[operand.tensor];
  return const_cast<uint8_t*>(operand.constant.data());
}

}  // namespace

Status check(const Graph& graph, const Node& node) {
  for (const auto* side : {&node.inputs, &node.outputs}) {
    for (const TensorId id : *side) {
      const Tensor& tensor = graph.tensors[id];
      if (tensor.bytes() <= kMostTensorBytes) continue;
      return fail("tensor '{}' has {} bytes, and the limit is 1 GiB", printable(tensor.name),
                  with_commas(tensor.bytes()));
    }
  }
  if (const auto* wide = std::get_if<Float64>(&node.op); wide != nullptr && !has_kernel(*wide)) {
    return fail(
        "in float64 it has kernels only to add, multiply, divide, round and compare; export the "
        "model with float32");
  }
  const auto* pool = std::get_if<Pool>(&node.op);
  const Tensor& input = graph.input(node);
  if (pool != nullptr && pool->kind != Pool::Kind::kMax && input.type != DType::kFloat32) {
    const int64_t values = std::min(pool->window.y.size, input.shape[1]) *
                           std::min(pool->window.x.size, input.shape[2]);
    if (values > int64_t{1} << (32 - 8 * size_of(input.type))) {
      return fail("the sum of a window of {} values could pass 32 bits", with_commas(values));
    }
  }
  return {};
}

HostKernel prepare(const Graph& graph, const Node& node, WeightStore& /*store*/) {
  Lowered lowered = lower(graph, node);
  auto run = [calls = std::move(lowered.calls)](const Frame& frame) {
    for (const Call& call : calls) {
      std::array<void*, kMostOperands> pointers{};
      for (size_t i = 0; i < call.operands.size(); ++i) {
        pointers[i] = address_of(call.operands[i], frame) + call.operands[i].offset;
      }
      if (call.kernel.invoke(pointers.data()) != 0) {
        frame.fault = call.failure.message;
        return;
      }
    }
  };
  return {std::move(run), lowered.scratch_bytes};
}

}  // namespace tegula::mcu
