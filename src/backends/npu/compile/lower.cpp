#include "backends/npu/compile/lower.h"

#include <algorithm>

#include "backends/npu/compile/ops/ops.h"
#include "backends/npu/compile/schedule.h"
#include "base/overloaded.h"

namespace tegula::npu {
namespace {

// A view of a tensor is named by its channel count, or by `kDense` where those need no padding.
constexpr int64_t kDense = kWordBytes;

int64_t view_for(int64_t elements, int64_t channels) {
  return channels % kWordBytes == 0 || channels == elements ? kDense : channels;
}

int64_t bytes_in_view(int64_t elements, int64_t view) {
  return divide_up(elements, view) * pitch_of(view);
}

// Adds or strips the padding of pixels with that many channels.
RowOp repacking(int64_t elements, int64_t channels, bool adds_padding) {
  const int64_t pitch = pitch_of(channels);
  return {divide_up(elements, channels),
          {adds_padding ? channels : pitch},
          adds_padding ? pitch : channels};
}

// Nothing for a reshape, which only renames.
Result<std::optional<Lowered>> lower_node(const Graph& graph, const Node& node) {
  using Maybe = Result<std::optional<Lowered>>;
  for (const Tensor* tensor : {&graph.input(node), &graph.output(node)}) {
    if (!is_8_bit(tensor->type)) {
      return fail("it handles {}, and the cores only 8-bit integers", name_of(tensor->type));
    }
  }
  return std::visit(
      Overloaded{[](const Reshape&) -> Maybe { return std::nullopt; },
                 [](const Convert&) -> Maybe { return fail("the cores have no floats"); },
                 [&](const auto& op) -> Maybe { return lower(op, graph, node); }},
      node.op);
}

class Lowering {
 public:
  Lowering(const Graph& graph, const Border& border, Filter& filter)
      : graph_(graph), border_(border), filter_(filter) {
    for (uint32_t i = 0; i < border.inputs.size(); ++i) {
      const TensorId id = border.inputs[i];
      views_of(id)[kDense] = add_value(graph.tensors[id].elements(), kDense,
                                       DramPlace{TG_NPU_REGION_FIRST_TENSOR + i});
    }
  }

  Status add(const Node& node) {
    layer_ = node.layer;
    TG_ASSIGN(std::optional<Lowered> lowered, lower_node(graph_, node));
    if (lowered) {
      add(std::move(*lowered), node.outputs[0]);
    } else {
      views_of(node.inputs[0]);
      storage_[node.outputs[0]] = storage_[node.inputs[0]];
    }
    if (const auto found = std::ranges::find(border_.outputs, node.outputs[0]);
        found != border_.outputs.end()) {
      send_out(*found, TG_NPU_REGION_FIRST_TENSOR + border_.inputs.size() +
                           (found - border_.outputs.begin()));
    }
    return {};
  }

  LoweredPartition finish() && { return std::move(result_); }

 private:
  using Views = std::map<int64_t, ValueId>;

  ValueId add_value(int64_t elements, int64_t view, std::optional<DramPlace> home = {}) {
    result_.values.push_back({bytes_in_view(elements, view), home});
    return result_.values.size() - 1;
  }

  Views constant_views(ByteSpan bytes) {
    return {{kDense, add_value(std::ssize(bytes), kDense,
                               DramPlace{TG_NPU_REGION_FILTER, filter_.add(bytes)})}};
  }

  Views& views_of(TensorId id) {
    const auto [entry, is_new] = storage_.try_emplace(id);
    if (is_new) {
      const Tensor& tensor = graph_.tensors[id];
      entry->second = std::make_shared<Views>(
          tensor.is_constant() ? constant_views(tensor.data.span()) : Views());
    }
    return *entry->second;
  }

  // Any other view is made by way of the dense one.
  ValueId view(Views& views, int64_t elements, int64_t wanted) {
    if (const auto found = views.find(wanted); found != views.end()) return found->second;
    const bool adds_padding = wanted != kDense;
    const ValueId source = adds_padding ? view(views, elements, kDense) : views.begin()->second;
    const int64_t channels = adds_padding ? wanted : views.begin()->first;
    const ValueId value = views[wanted] = add_value(elements, wanted);
    result_.operations.push_back(
        {repacking(elements, channels, adds_padding), {source}, value, 0, layer_});
    return value;
  }

  void add(Lowered lowered, TensorId output) {
    const int64_t elements = graph_.tensors[output].elements();
    int64_t output_view = view_for(elements, lowered.output_channels);
    if (lowered.output_channels == kAnyChannels) {
      const auto computed = std::ranges::find_if(lowered.inputs, [&](const Operand& operand) {
        return !graph_.tensors[operand.tensor].is_constant();
      });
      if (computed != lowered.inputs.end()) output_view = views_of(computed->tensor).begin()->first;
      std::get<RowOp>(lowered.op).units = bytes_in_view(elements, output_view) / kWordBytes;
    }
    Operation operation{.op = std::move(lowered.op), .layer = layer_};
    for (const Operand& operand : lowered.inputs) {
      Views own = operand.constant ? constant_views(operand.constant()) : Views();
      Views& views = operand.constant ? own : views_of(operand.tensor);
      const int64_t count = operand.constant ? elements : graph_.tensors[operand.tensor].elements();
      operation.inputs.push_back(
          view(views, count,
               operand.channels == kAnyChannels ? output_view : view_for(count, operand.channels)));
    }
    if (lowered.filter) operation.filter_offset = filter_.add(lowered.filter());
    operation.output = views_of(output)[output_view] = add_value(elements, output_view);
    result_.operations.push_back(std::move(operation));
  }

  void send_out(TensorId id, size_t region) {
    const int64_t elements = graph_.tensors[id].elements();
    ValueId value = view(views_of(id), elements, kDense);
    if (result_.values[value].home) {
      const ValueId source = std::exchange(value, add_value(elements, kDense));
      result_.operations.push_back(
          {repacking(elements, kDense, false), {source}, value, 0, layer_});
    }
    result_.values[value].home = DramPlace{static_cast<uint32_t>(region)};
  }

  const Graph& graph_;
  const Border& border_;
  Filter& filter_;
  std::map<TensorId, std::shared_ptr<Views>> storage_;  // A reshape shares its input's.
  LayerId layer_ = 0;
  LoweredPartition result_;
};

}  // namespace

Status check_node(const Graph& graph, const Node& node, const Layout& layout) {
  TG_ASSIGN(std::optional<Lowered> lowered, lower_node(graph, node));
  if (!lowered) return {};
  TG_TRY(std::visit([&](const auto& op) { return check(op, layout); }, lowered->op));
  lowered->inputs.push_back({node.outputs[0], lowered->output_channels});
  for (const Operand& operand : lowered->inputs) {
    const int64_t elements = graph.tensors[operand.tensor].elements();
    TG_TRY(check(repacking(elements, view_for(elements, operand.channels), true), layout));
  }
  return {};
}

Result<LoweredPartition> lower_partition(const Graph& graph, Interval nodes, const Border& border,
                                         Filter& filter) {
  if (border.inputs.size() + border.outputs.size() + TG_NPU_REGION_FIRST_TENSOR >
      TG_NPU_MAX_REGIONS) {
    return fail("more tensors enter and leave the NPU than its {} regions",
                int{TG_NPU_MAX_REGIONS});
  }
  Lowering lowering(graph, border, filter);
  for (int64_t i = nodes.begin; i < nodes.end; ++i) TG_TRY(lowering.add(graph.nodes[i]));
  return std::move(lowering).finish();
}

}  // namespace tegula::npu
