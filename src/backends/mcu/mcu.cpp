#include "backends/mcu/mcu.h"

#include "backends/mcu/lowering.h"
#include "base/table.h"
#include "base/text.h"

namespace tegula::mcu {
namespace {

// The kernels count in 32 bits, with room to spare for a window's padding.
constexpr int64_t kMostTensorBytes = int64_t{1} << 30;

uint8_t* address_of(const Argument& argument, const Frame& frame) {
  if (argument.place == Argument::Place::kScratch) return frame.scratch[0];
  if (argument.place == Argument::Place::kTensor) return frame.tensors[argument.tensor];
  return const_cast<uint8_t*>(argument.constant.data());
}

}  // namespace

Status check(const Graph& graph, const Node& node) {
  TG_TRY(check_portable(node.op));
  for (const auto* side : {&node.inputs, &node.outputs}) {
    for (const TensorId id : *side) {
      const Tensor& tensor = graph.tensors[id];
      if (tensor.bytes() <= kMostTensorBytes) continue;
      return fail("tensor {} has {} bytes, and the limit is 1 GiB", quoted_name(tensor.name),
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

namespace {

HostKernel kernel_for(const Graph& graph, const Node& node) {
  Lowered lowered = lower(graph, node);
  auto run = [calls = std::move(lowered.calls)](const Frame& frame) {
    for (const Call& call : calls) {
      std::array<void*, kMostArguments> pointers{};
      for (size_t i = 0; i < call.arguments.size(); ++i) {
        pointers[i] = address_of(call.arguments[i], frame) + call.arguments[i].offset;
      }
      if (call.kernel.invoke(pointers.data()) != 0) {
        frame.fault = call.failure.message;
        return;
      }
    }
  };
  return {std::move(run), lowered.scratch_bytes};
}

class McuKernels final : public KernelMaker {
 public:
  explicit McuKernels(const Graph& graph) : graph_(graph) {}

  HostKernel prepare(const Node& node, WeightStore& /*store*/) const override {
    return kernel_for(graph_, node);
  }

 private:
  const Graph& graph_;
};

class McuBackend final : public HostBackend {
 public:
  constexpr McuBackend() : HostBackend({.name = "mcu", .runs_without_runtime = true}) {}

  Status check(const Graph& graph, const Node& node) const override {
    return mcu::check(graph, node);
  }

  Result<std::unique_ptr<KernelMaker>> kernel_maker(const Graph& graph) const override {
    return std::make_unique<McuKernels>(graph);
  }
};

}  // namespace

const Backend& run_half() {
  static constexpr McuBackend kHalf;
  return kHalf;
}

}  // namespace tegula::mcu
