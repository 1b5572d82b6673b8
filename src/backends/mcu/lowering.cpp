#include "backends/mcu/lowering.h"

#include <algorithm>

#include "graph/quantization.h"

namespace tegula::mcu {

static_assert(static_cast<int>(DType::kBool) == TG_MCU_BOOL);
static_assert(kMaxRank + 1 == TG_MAX_LOOPS);

Argument constant(Bytes bytes) { return {Argument::Place::kConstant, std::move(bytes)}; }

Argument variable(TensorId id) { return {Argument::Place::kTensor, {}, id}; }

Argument argument_for(const Graph& graph, TensorId id) {
  return graph.tensors[id].is_constant() ? constant(graph.tensors[id].data.decoded())
                                         : variable(id);
}

tg_output output_of(const Tensor& output, Rounding rounding, Clamp clamp) {
  const IntegerRange range = range_of(output.type, clamp);
  return {type_of(output), static_cast<int32_t>(rounding), output.zero_point, range.low,
          range.high};
}

tg_loops loops_of(std::span<const kernels::CopyAxis> axes) {
  tg_loops loops{};
  for (const kernels::CopyAxis& axis : kernels::merge_axes(axes)) {
    loops.counts[loops.depth] = narrow(axis.count);
    loops.steps[0][loops.depth] = narrow(axis.source_step);
    loops.steps[1][loops.depth++] = narrow(axis.target_step);
  }
  return loops;
}

Lowered Site::elementwise(Call call) const {
  Lowered lowered{{std::move(call)}};
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    std::optional<int64_t>& lead = lowered.leads.emplace_back();
    if (input(i).elements() == output().elements()) {
      lead = std::max<int64_t>(output().bytes() - input(i).bytes(), 0);
    }
  }
  return lowered;
}

tg_window Site::window_of(const Window& window) const {
  const auto along = [&](const WindowAxis& own, size_t axis) {
    return tg_axis{narrow(input().shape[axis]), narrow(output().shape[axis]), narrow(own.size),
                   narrow(own.stride),          narrow(own.dilation),         narrow(own.before)};
  };
  return {narrow(element_count(output().shape, 0, 3)), narrow(input().channels()),
          narrow(output().channels()), along(window.y, 1), along(window.x, 2)};
}

int64_t Site::lead_of(const Window& window, int64_t pixels_at_a_time) const {
  const Shape& in = input().shape;
  const Shape& out = output().shape;
  const int64_t pixels = element_count(out, 0, 3);
  int64_t lead = 0;
  for (int64_t pixel = 0; pixel < pixels; ++pixel) {
    const int64_t y = std::max<int64_t>(window.y.position(pixel / out[2] % out[1]), 0);
    const int64_t x = std::max<int64_t>(window.x.position(pixel % out[2]), 0);
    const int64_t first_read = (pixel / out[2] / out[1] * in[1] + y) * in[2] + x;
    const int64_t written = std::min(round_up(pixel + 1, pixels_at_a_time), pixels);
    lead = std::max(lead, written * out[3] * size_of(output().type) -
                              first_read * in[3] * size_of(input().type));
  }
  return lead;
}

Lowered lower(const Graph& graph, const Node& node, Kernels kernels) {
  return std::visit(
      [&]<typename Op>(const Op& op) -> Lowered {
        if constexpr (OnlyOnHost<Op>) {
          std::abort();  // `check` refuses it.
        } else {
          return lower(op, Site{graph, node, kernels});
        }
      },
      node.op);
}

}  // namespace tegula::mcu
