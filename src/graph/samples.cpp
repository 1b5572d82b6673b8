#include "graph/samples.h"

#include <algorithm>

#include "base/text.h"
#include "graph/loops.h"
#include "graph/port_name.h"

namespace tegula {
namespace {

using Place = std::optional<SampleAxis>;

// Gives the output's place, or nothing if the node mixes samples. Some input has a place.
class Follower {
 public:
  Follower(const Graph& graph, const Node& node, std::span<const Place> places, int64_t samples)
      : graph_(graph), node_(node), places_(places), samples_(samples) {}

  Place operator()(const Convolution& op) const { return through(op.window); }
  Place operator()(const Pool& op) const { return through(op.window); }
  Place operator()(const Lookup& /*op*/) const { return place(); }
  Place operator()(const Convert& /*op*/) const { return place(); }
  Place operator()(const Unary& /*op*/) const { return place(); }
  Place operator()(const Softmax& /*op*/) const { return along_rows(); }
  Place operator()(const L2Normalize& /*op*/) const { return along_rows(); }
  Place operator()(const RowQuantize& /*op*/) const { return along_rows(); }
  Place operator()(const Binary& /*op*/) const { return elementwise(); }
  Place operator()(const Float64& /*op*/) const { return elementwise(); }
  Place operator()(const Select& /*op*/) const { return elementwise(); }
  Place operator()(const TopK& op) const { return unless(is_along(op.axis)); }
  Place operator()(const Resize& /*op*/) const { return unless(is_along(1) || is_along(2)); }
  Place operator()(const Detection& /*op*/) const { return std::nullopt; }
  Place operator()(const Bitwise& /*op*/) const { return elementwise(); }
  Place operator()(const Recode& /*op*/) const {
    return output() == shape() ? place() : along_rows();
  }
  Place operator()(const Scatter& /*op*/) const { return std::nullopt; }
  Place operator()(const Suppress& /*op*/) const { return std::nullopt; }
  Place operator()(const EthosProgram& /*op*/) const { return std::nullopt; }
  Place operator()(const Random& /*op*/) const { return std::nullopt; }
  Place operator()(const LoopBegin& /*op*/) const { return std::nullopt; }
  Place operator()(const LoopEnd& /*op*/) const { return std::nullopt; }

  Place operator()(const FixedFunction& /*op*/) const { return place(); }
  Place operator()(const NormalizeRows& /*op*/) const { return along_rows(); }
  Place operator()(const BlockProduct& /*op*/) const { return along_rows(); }
  Place operator()(const BlockRows& /*op*/) const { return place(); }
  Place operator()(const Rotate& /*op*/) const { return std::nullopt; }
  Place operator()(const StoreKeys& /*op*/) const { return std::nullopt; }
  Place operator()(const Attend& /*op*/) const { return std::nullopt; }

  Place operator()(const MatMul& /*op*/) const {
    if (!place(1)) return unless(is_along(2));
    if (place(0)) return unless(place(0) != place(1) || !is_along(0));
    if (place(1)->axis == 2) return std::nullopt;
    return moved(1, place(1)->axis == 0 ? 0 : 2);
  }

  Place operator()(const Gather& op) const {
    const auto along = static_cast<size_t>(op.axis);
    const auto batch_axes = static_cast<size_t>(op.batch_axes);
    if (!place(0)) {
      const size_t own = place(1)->axis;
      return moved(1, own < batch_axes ? own : along + own - batch_axes);
    }
    const size_t own = place()->axis;
    if (place(1)) return unless(place(1) != place(0) || own >= batch_axes);
    return own > along ? moved(0, own + output().size() - rank()) : unless(own == along);
  }

  Place operator()(const Reduce& op) const {
    return unless(std::ranges::any_of(op.axes, [&](int64_t axis) { return is_along(axis); }));
  }

  // One sample fits into any axis, so an axis that the samples have to themselves comes first.
  Place operator()(const Reshape& /*op*/) const {
    const int64_t before = element_count(shape(), 0, place()->axis) * place()->outer;
    Place merged;
    for (size_t to = 0; to < output().size(); ++to) {
      const int64_t own = element_count(output(), 0, to);
      if (before % own != 0 || output()[to] % (before / own * samples_) != 0) continue;
      if (own == before) return SampleAxis{to};
      merged = SampleAxis{to, before / own};
    }
    return merged;
  }

  Place operator()(const StridedCopy& op) const {
    Place result;
    for (size_t i = 0; i < op.boxes.size(); ++i) {
      if (!place(i)) continue;
      const size_t from = place(i)->axis;
      const size_t to =
          std::ranges::find(op.source_axes, static_cast<int64_t>(from)) - op.source_axes.begin();
      if ((result && result != moved(i, to)) || op.boxes[i].size[to] != shape(i)[from] ||
          op.boxes[i].size[to] != op.shape[to] || op.boxes[i].source_step[to] != 1) {
        return std::nullopt;
      }
      result = moved(i, to);
    }
    return result;
  }

 private:
  Place place(size_t i = 0) const { return places_[node_.inputs[i]]; }
  const Shape& shape(size_t i = 0) const { return graph_.input(node_, i).shape; }
  size_t rank(size_t i = 0) const { return shape(i).size(); }
  const Shape& output() const { return graph_.output(node_).shape; }

  bool is_along(int64_t axis) const { return place()->axis == static_cast<size_t>(axis); }
  Place unless(bool mixes) const { return mixes ? std::nullopt : place(); }
  Place moved(size_t i, size_t axis) const { return SampleAxis{axis, place(i)->outer}; }
  Place along_rows() const { return unless(place()->axis + 1 == rank()); }

  Place elementwise() const {
    Place result;
    for (size_t i = 0; i < node_.inputs.size(); ++i) {
      if (!place(i)) continue;
      const size_t from = place(i)->axis;
      const size_t to = from + output().size() - rank(i);
      if ((result && result != moved(i, to)) || output()[to] != shape(i)[from]) return std::nullopt;
      result = moved(i, to);
    }
    return result;
  }

  Place through(const Window& window) const {
    return unless(is_along(3) || (is_along(1) && !window.y.is_identity()) ||
                  (is_along(2) && !window.x.is_identity()));
  }

  const Graph& graph_;
  const Node& node_;
  std::span<const Place> places_;
  int64_t samples_;
};

Status lacks_batch(std::string_view side, const Tensor& tensor) {
  return fail("{} '{}' does not start with the batch", side, printable(port_name(tensor)));
}

}  // namespace

Result<std::vector<Place>> follow_samples(const Graph& graph, int64_t samples) {
  if (!graph.states.empty()) return fail("it carries state from one run to the next");
  std::vector<Place> places(graph.tensors.size());
  for (const TensorId id : graph.inputs) {
    const Shape& shape = graph.tensors[id].shape;
    if (shape.empty() || shape[0] != graph.tensors[graph.inputs[0]].shape[0]) {
      TG_TRY(lacks_batch("input", graph.tensors[id]));
    }
    places[id] = SampleAxis{};
  }
  for (const Node& node : graph.nodes) {
    if (std::ranges::none_of(node.inputs, [&](TensorId id) { return places[id].has_value(); }))
      continue;
    const Place place = std::visit(Follower(graph, node, places, samples), node.op);
    if (!place) return fail("{} mixes samples", describe(graph.layers[node.layer]));
    for (const TensorId id : node.outputs) places[id] = place;
  }
  for (const TensorId id : graph.outputs) {
    if (places[id] != SampleAxis{}) TG_TRY(lacks_batch("output", graph.tensors[id]));
  }
  return places;
}

Status check_repeatable(const Graph& graph) {
  // Such a source says what a larger batch means, and this graph no longer shows that.
  if (graph.has_free_batch) {
    if (graph.has_independent_rows) return {};
    return fail("{}", graph.why_rows_depend.empty()
                          ? "the package holds no proof that its rows are independent"
                          : printable(graph.why_rows_depend));
  }
  const Shape first = graph.inputs.empty() ? Shape() : graph.tensors[graph.inputs[0]].shape;
  Graph unrolled = graph;
  TG_TRY(unroll_loops(unrolled));
  TG_TRY(follow_samples(unrolled, first.empty() ? 1 : first[0]));
  return {};
}

}  // namespace tegula
