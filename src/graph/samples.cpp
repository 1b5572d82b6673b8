#include "graph/samples.h"

#include <algorithm>

#include "base/text.h"

namespace tegula {
namespace {

// The axis along which a tensor's samples lie, one after another. A constant has none.
using Axis = std::optional<size_t>;

// Gives the output's axis, or nothing if the node mixes samples. Some input has an axis.
class Follower {
 public:
  Follower(const Graph& graph, const Node& node, std::span<const Axis> axes, int64_t samples)
      : graph_(graph), node_(node), axes_(axes), samples_(samples) {}

  Axis operator()(const Convolution& op) const { return through(op.window); }
  Axis operator()(const Pool& op) const { return through(op.window); }
  Axis operator()(const Lookup& /*op*/) const { return axis(); }
  Axis operator()(const Convert& /*op*/) const { return axis(); }
  Axis operator()(const Unary& /*op*/) const { return axis(); }
  Axis operator()(const Softmax& /*op*/) const { return along_rows(); }
  Axis operator()(const L2Normalize& /*op*/) const { return along_rows(); }
  Axis operator()(const RowQuantize& /*op*/) const { return along_rows(); }
  Axis operator()(const Binary& /*op*/) const { return elementwise(); }
  Axis operator()(const Float64& /*op*/) const { return elementwise(); }
  Axis operator()(const Select& /*op*/) const { return elementwise(); }
  Axis operator()(const TopK& op) const { return unless(axis() == static_cast<size_t>(op.axis)); }
  Axis operator()(const Resize& /*op*/) const { return unless(axis() == 1 || axis() == 2); }
  Axis operator()(const Detection& /*op*/) const { return std::nullopt; }

  Axis operator()(const MatMul& /*op*/) const {
    if (axis(1)) return axis(1) == 0 && axis(0).value_or(0) == 0 ? axis(1) : std::nullopt;
    return unless(axis() == 2);
  }

  Axis operator()(const Gather& op) const {
    const auto along = static_cast<size_t>(op.axis);
    const auto batch_axes = static_cast<size_t>(op.batch_axes);
    if (!axis(0)) return *axis(1) < batch_axes ? *axis(1) : along + *axis(1) - batch_axes;
    if (axis(1)) return unless(axis(1) != axis(0) || *axis() >= batch_axes);
    if (*axis() > along) return *axis() + output().size() - rank();
    return unless(axis() == along);
  }

  Axis operator()(const Reduce& op) const {
    return unless(std::ranges::count(op.axes, static_cast<int64_t>(*axis())) > 0);
  }

  Axis operator()(const Reshape& /*op*/) const {
    for (size_t to = 0; to < output().size(); ++to) {
      if (element_count(output(), 0, to) == element_count(shape(), 0, *axis()) &&
          output()[to] % samples_ == 0) {
        return to;
      }
    }
    return std::nullopt;
  }

  Axis operator()(const StridedCopy& op) const {
    Axis result;
    for (size_t i = 0; i < op.boxes.size(); ++i) {
      if (!axis(i)) continue;
      const size_t own = std::ranges::find(op.source_axes, static_cast<int64_t>(*axis(i))) -
                         op.source_axes.begin();
      if ((result && *result != own) || op.boxes[i].size[own] != shape(i)[*axis(i)] ||
          op.boxes[i].size[own] != op.shape[own] || op.boxes[i].source_step[own] != 1) {
        return std::nullopt;
      }
      result = own;
    }
    return result;
  }

 private:
  Axis axis(size_t i = 0) const { return axes_[node_.inputs[i]]; }
  const Shape& shape(size_t i = 0) const { return graph_.input(node_, i).shape; }
  size_t rank(size_t i = 0) const { return shape(i).size(); }
  const Shape& output() const { return graph_.output(node_).shape; }
  Axis unless(bool mixes) const { return mixes ? std::nullopt : axis(); }

  Axis along_rows() const { return unless(*axis() + 1 == rank()); }

  Axis elementwise() const {
    Axis result;
    for (size_t i = 0; i < node_.inputs.size(); ++i) {
      if (!axis(i)) continue;
      const size_t own = *axis(i) + output().size() - rank(i);
      if ((result && *result != own) || output()[own] != shape(i)[*axis(i)]) return std::nullopt;
      result = own;
    }
    return result;
  }

  Axis through(const Window& window) const {
    return unless(axis() == 3 || (axis() == 1 && !window.y.is_identity()) ||
                  (axis() == 2 && !window.x.is_identity()));
  }

  const Graph& graph_;
  const Node& node_;
  std::span<const Axis> axes_;
  int64_t samples_;
};

}  // namespace

Status check_samples_stay_apart(const Graph& graph) {
  if (!graph.states.empty()) return fail("it carries state from one run to the next");
  std::vector<Axis> axes(graph.tensors.size());
  int64_t samples = 0;
  for (const TensorId id : graph.inputs) {
    const Tensor& input = graph.tensors[id];
    if (input.shape.empty() || (samples != 0 && input.shape[0] != samples)) {
      return fail("input '{}' does not start with the batch", printable(input.name));
    }
    samples = input.shape[0];
    axes[id] = 0;
  }
  for (const Node& node : graph.nodes) {
    if (std::ranges::none_of(node.inputs, [&](TensorId id) { return axes[id].has_value(); }))
      continue;
    const Axis axis = std::visit(Follower(graph, node, axes, samples), node.op);
    if (!axis) return fail("{} mixes samples", describe(graph.layers[node.layer]));
    for (const TensorId id : node.outputs) axes[id] = axis;
  }
  for (const TensorId id : graph.outputs) {
    if (axes[id] != 0) {
      return fail("output '{}' does not start with the batch", printable(graph.tensors[id].name));
    }
  }
  return {};
}

}  // namespace tegula
