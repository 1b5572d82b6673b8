#include "graph/loops.h"

#include <algorithm>
#include <unordered_map>

#include "base/text.h"
#include "graph/composites.h"
#include "graph/copies.h"
#include "graph/needed.h"
#include "graph/validate.h"

namespace tegula {
namespace {

bool closes(const Graph& graph, const Node& end, const Node& begin) {
  const auto& last = std::get<LoopEnd>(end.op);
  const auto& first = std::get<LoopBegin>(begin.op);
  if (last.rounds != first.rounds || last.carried != first.carried ||
      end.inputs[0] != begin.outputs[0])
    return false;
  for (int64_t i = 1; i <= first.carried; ++i) {
    const Tensor& now = graph.output(begin, i);
    const Tensor& next = graph.input(end, i);
    if (now.type != next.type || now.shape != next.shape) return false;
  }
  return true;
}

// Gives the nodes that replace one loop. Those inside it have been dealt with.
class Unroller {
 public:
  Unroller(Graph& graph, std::span<const Node> loop)
      : graph_(graph),
        begin_(loop.front()),
        end_(loop.back()),
        body_(loop.subspan(1, loop.size() - 2)),
        op_(std::get<LoopBegin>(begin_.op)) {}

  std::vector<Node> nodes() && {
    std::vector<TensorId> carried(begin_.inputs.begin() + 1,
                                  begin_.inputs.begin() + 1 + op_.carried);
    std::vector<std::vector<TensorId>> slices(end_.outputs.size() - op_.carried);
    for (int64_t round = 0; round < op_.rounds; ++round) {
      add_round(round, carried);
      for (size_t i = 0; i < carried.size(); ++i) carried[i] = now(end_.inputs[1 + i]);
      for (size_t i = 0; i < slices.size(); ++i) {
        const TensorId slice = now(end_.inputs[1 + op_.carried + i]);
        slices[i].push_back(reshaped(slice, with_leading_one(shape_of(slice))));
      }
    }
    for (size_t i = 0; i < carried.size(); ++i)
      add(whole_copy(shape_of(carried[i])), {carried[i]}, end_.outputs[i]);
    for (size_t i = 0; i < slices.size(); ++i) {
      const std::vector<Shape> shapes(op_.rounds, shape_of(slices[i][0]));
      add(*concatenation(shapes, 0), slices[i], end_.outputs[op_.carried + i]);
    }
    return std::move(nodes_);
  }

 private:
  Shape shape_of(TensorId id) const { return graph_.tensors[id].shape; }
  TensorId now(TensorId id) const {
    const auto found = renamed_.find(id);
    return found != renamed_.end() ? found->second : id;
  }
  TensorId like(TensorId id, Shape shape) {
    graph_.tensors.push_back(Tensor(graph_.tensors[id]));
    graph_.tensors.back().shape = std::move(shape);
    graph_.tensors.back().data = {};
    graph_.tensors.back().source_axes.clear();
    return graph_.tensors.size() - 1;
  }
  TensorId add(Primitive op, std::vector<TensorId> inputs, TensorId output) {
    nodes_.push_back({std::move(op), std::move(inputs), {output}, begin_.layer});
    return output;
  }
  TensorId reshaped(TensorId id, const Shape& shape) {
    return add(Reshape{shape}, {id}, like(id, shape));
  }

  void add_round(int64_t round, std::span<const TensorId> carried) {
    const TensorId number = renamed_[begin_.outputs[0]] = like(begin_.outputs[0], {});
    graph_.tensors[number].data = Bytes(std::vector{round});
    for (size_t i = 1; i < begin_.outputs.size(); ++i) {
      const TensorId whole = begin_.inputs[i];
      if (i <= carried.size()) {
        renamed_[begin_.outputs[i]] = carried[i - 1];
        continue;
      }
      const StridedCopy part = slice(shape_of(whole), 0, round, 1);
      renamed_[begin_.outputs[i]] =
          reshaped(add(part, {whole}, like(whole, part.shape)), shape_of(begin_.outputs[i]));
    }
    for (Node node : body_) {
      for (TensorId& id : node.inputs) id = now(id);
      // What no round changes may be read after the loop, so the last round keeps the ids.
      for (TensorId& id : node.outputs) {
        const TensorId own = round + 1 < op_.rounds ? like(id, shape_of(id)) : id;
        id = renamed_[id] = own;
      }
      nodes_.push_back(std::move(node));
    }
  }

  Graph& graph_;
  const Node& begin_;
  const Node& end_;
  std::span<const Node> body_;
  const LoopBegin& op_;
  std::unordered_map<TensorId, TensorId> renamed_;
  std::vector<Node> nodes_;
};

}  // namespace

std::vector<Interval> loops_of(const Graph& graph) {
  std::vector<Interval> loops;
  std::vector<size_t> open;
  for (int64_t i = 0; i < std::ssize(graph.nodes); ++i) {
    if (std::holds_alternative<LoopBegin>(graph.nodes[i].op)) {
      open.push_back(loops.size());
      loops.push_back({i, i + 1});
    } else if (std::holds_alternative<LoopEnd>(graph.nodes[i].op) && !open.empty()) {
      loops[open.back()].end = i + 1;
      open.pop_back();
    }
  }
  return loops;
}

Status check_loops(const Graph& graph) {
  std::vector<const Node*> open;
  int64_t rounds = 1;
  for (const Node& node : graph.nodes) {
    if (!open.empty() && node.layer != open.back()->layer) return fail("a loop leaves its layer");
    if (const auto* begin = std::get_if<LoopBegin>(&node.op)) {
      open.push_back(&node);
      if ((rounds *= begin->rounds) > kMostLoopRounds || open.size() > kMostNestedLoops) {
        return fail("its loops are past the limit of {} rounds, {} deep",
                    with_commas(kMostLoopRounds), kMostNestedLoops);
      }
    } else if (const auto* end = std::get_if<LoopEnd>(&node.op)) {
      if (open.empty() || !closes(graph, node, *open.back()))
        return fail("the end of a loop does not match its beginning");
      open.pop_back();
      rounds /= end->rounds;
    }
  }
  return open.empty() ? Status() : fail("a loop has no end");
}

void keep_through_loops(const Graph& graph, std::span<int64_t> last_uses) {
  const std::vector<Interval> loops = loops_of(graph);
  if (loops.empty()) return;
  std::vector<int64_t> makers(graph.tensors.size(), -1);
  for (int64_t i = 0; i < std::ssize(graph.nodes); ++i) {
    for (const TensorId id : graph.nodes[i].outputs) makers[id] = i;
  }
  for (const Interval loop : loops) {
    const auto keep = [&](TensorId id) {
      if (makers[id] <= loop.begin) last_uses[id] = std::max(last_uses[id], loop.end - 1);
    };
    std::ranges::for_each(graph.nodes[loop.begin].outputs, keep);
    for (int64_t i = loop.begin; i < loop.end; ++i)
      std::ranges::for_each(graph.nodes[i].inputs, keep);
  }
}

Status unroll_loops(Graph& graph, int64_t most_rounds) {
  if (loops_of(graph).empty()) return {};
  std::vector<Node> nodes;
  std::vector<int64_t> open;
  for (const Node& node : graph.nodes) {
    if (std::holds_alternative<LoopBegin>(node.op)) open.push_back(std::ssize(nodes));
    nodes.push_back(node);
    const auto* end = std::get_if<LoopEnd>(&node.op);
    if (end == nullptr) continue;
    const int64_t first = open.back();
    open.pop_back();
    if (end->rounds > most_rounds) continue;
    const std::span loop = std::span(nodes).subspan(first);
    const int64_t each =
        std::ssize(loop) + 2 * std::ssize(loop.front().outputs) + std::ssize(node.outputs);
    if (first + end->rounds * each > kMaxNodes) {
      return fail("{}: unrolled, it is past the limit of {} primitives",
                  describe(graph.layers[node.layer]), with_commas(kMaxNodes));
    }
    std::vector<Node> unrolled = Unroller(graph, loop).nodes();
    nodes.resize(first);
    std::ranges::move(unrolled, std::back_inserter(nodes));
  }
  graph.nodes = std::move(nodes);
  remove_unneeded_nodes(graph);
  locate_composites(graph);
  return validate(graph);
}

}  // namespace tegula
