#include "backends/mcu/chains.h"

#include <algorithm>
#include <map>

#include "embedded/kernels/simd/shared.h"

namespace tegula::mcu {
namespace {

// What each costs beside a multiply-accumulate, on a Cortex-M4.
constexpr double kWorkPerOutput = 10;
constexpr double kWorkPerMovedByte = 1;
constexpr double kWorkPerCall = 150;

template <typename Op>
auto* window_in(Op& op) {
  auto* convolution = std::get_if<Convolution>(&op);
  auto* pool = std::get_if<Pool>(&op);
  return convolution != nullptr ? &convolution->window : pool != nullptr ? &pool->window : nullptr;
}

// The others are read whole: weights, tables, and what is broadcast along the rows.
bool is_read_by_rows(const Graph& graph, const Node& node, size_t input) {
  if (window_in(node.op) != nullptr || std::holds_alternative<Lookup>(node.op)) return input == 0;
  const Shape& shape = graph.input(node, input).shape;
  return shape.size() >= 3 && shape[shape.size() - 3] > 1;
}

// A graph of that node alone, for those rows of its output. Its tensors are the node's inputs, and
// then its output.
Graph stripe_of(const Graph& graph, const Node& node, Interval rows, Interval input_rows) {
  Graph stripe{.nodes = {node}};
  for (TensorId i = 0; i < node.inputs.size(); ++i) {
    Tensor& input = stripe.tensors.emplace_back(graph.input(node, i));
    if (is_read_by_rows(graph, node, i)) input.shape[1] = input_rows.size();
    stripe.nodes[0].inputs[i] = i;
  }
  stripe.nodes[0].outputs = {static_cast<TensorId>(stripe.tensors.size())};
  stripe.tensors.emplace_back(graph.output(node)).shape[1] = rows.size();
  if (Window* window = window_in(stripe.nodes[0].op)) {
    const Interval reach = window->y.reach(rows);
    window->y.before = input_rows.begin - reach.begin;
    window->y.after = reach.end - input_rows.end;
  }
  return stripe;
}

}  // namespace

double estimated_work(const Graph& graph, const Node& node) {
  double per_output = kWorkPerOutput;
  if (const auto* pool = std::get_if<Pool>(&node.op))
    per_output += kWorkPerOutput * static_cast<double>(pool->window.taps());
  if (std::holds_alternative<MatMul>(node.op))
    per_output += static_cast<double>(graph.input(node).channels());
  if (const auto* op = std::get_if<Convolution>(&node.op))
    per_output += (op->groups > 1 ? 3 : 1) *
                  static_cast<double>(element_count(graph.input(node, 1).shape, 1));
  return per_output * static_cast<double>(graph.output(node).elements());
}

bool runs_in_stripes(const Graph& graph, const Node& node) {
  const Shape& shape = graph.output(node).shape;
  if (shape.size() != 4 || shape[0] != 1 || shape[1] == 1) return false;
  const Window* window = window_in(node.op);
  if (window != nullptr) {
    if (window->y.before >= window->y.span() ||
        window->y.position(shape[1] - 1) >= graph.input(node).shape[1])
      return false;
  } else if (!std::holds_alternative<Binary>(node.op) && !std::holds_alternative<Unary>(node.op) &&
             !std::holds_alternative<Convert>(node.op) &&
             !std::holds_alternative<Lookup>(node.op) &&
             !std::holds_alternative<Softmax>(node.op)) {
    return false;
  }
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    const Tensor& input = graph.input(node, i);
    if (is_read_by_rows(graph, node, i) && (input.is_constant() || input.shape.size() != 4))
      return false;
  }
  return true;
}

StripedChain::StripedChain(const Graph& graph, std::vector<const Node*> nodes, int64_t height,
                           int64_t kernel_scratch)
    : graph_(graph),
      nodes_(std::move(nodes)),
      scratch_bytes_(round_up(kernel_scratch, kAlignment)) {
  const auto map_of = [&](TensorId id) -> size_t {
    if (const auto known = std::ranges::find(tensors_, id); known != tensors_.end())
      return known - tensors_.begin();
    const Tensor& tensor = graph.tensors[id];
    chain_.maps.push_back({tensor.shape[1], tensor.bytes() / tensor.shape[1]});
    tensors_.push_back(id);
    return tensors_.size() - 1;
  };
  for (const Node* node : nodes_) {
    Chain::Stage stage;
    const Window* window = window_in(node->op);
    const WindowAxis axis = window != nullptr ? window->y : WindowAxis();
    for (size_t i = 0; i < node->inputs.size(); ++i) {
      if (is_read_by_rows(graph, *node, i)) {
        stage.reads.push_back({map_of(node->inputs[i]), {axis.span(), axis.stride, axis.before}});
      } else {
        inputs_.push_back(node->inputs[i]);
      }
    }
    stage.writes = map_of(node->outputs[0]);
    chain_.stages.push_back(std::move(stage));
  }
  plan_ = plan_stripes(chain_, height);
  leads_.resize(inputs_.size());
  for (size_t map = 0; map < tensors_.size(); ++map) {
    buffer_offsets_.push_back(scratch_bytes_);
    scratch_bytes_ += round_up(plan_.buffer_bytes[map], kAlignment);
    if (std::ranges::count(chain_.stages, map, &Chain::Stage::writes) > 0) continue;
    inputs_.push_back(tensors_[map]);
    leads_.emplace_back(plan_.leads[map]);
  }
}

// A stripe's last tile of pixels costs as much as a full one.
double StripedChain::extra_work() const {
  std::vector<int64_t> idle_pixels(nodes_.size());
  double work = 0;
  for (const StripePlan::Turn& turn : plan_.turns) {
    const int64_t pixels = turn.rows.size() * graph_.output(*nodes_[turn.stage]).shape[2];
    idle_pixels[turn.stage] += round_up(pixels, TG_BLOCK_PIXELS) - pixels;
    work += kWorkPerCall + kWorkPerMovedByte * static_cast<double>(turn.moved.size());
  }
  for (size_t i = 0; i < nodes_.size(); ++i) {
    if (!std::holds_alternative<Convolution>(nodes_[i]->op)) continue;
    work += estimated_work(graph_, *nodes_[i]) * static_cast<double>(idle_pixels[i]) /
            static_cast<double>(element_count(graph_.output(*nodes_[i]).shape, 0, 3));
  }
  return work;
}

Argument StripedChain::place_of(size_t map, int64_t offset) const {
  if (plan_.buffer_bytes[map] > 0) return {.offset = buffer_offsets_[map] + offset};
  return {.place = Argument::Place::kTensor, .tensor = tensors_[map], .offset = offset};
}

std::vector<Action> StripedChain::actions() const {
  // A stage's stripes differ only at the top and the bottom.
  std::map<Shape, std::vector<Call>> known;
  std::vector<Action> actions;
  for (const StripePlan::Turn& turn : plan_.turns) {
    const Node& node = *nodes_[turn.stage];
    const Chain::Stage& stage = chain_.stages[turn.stage];
    const RowWindow window = stage.reads[0].window;
    const Interval input_rows = window.rows_for(turn.rows, chain_.maps[stage.reads[0].map].rows);
    const auto [calls, is_new] =
        known.try_emplace({static_cast<int64_t>(turn.stage), turn.rows.size(), input_rows.size(),
                           input_rows.begin - turn.rows.begin * window.stride});
    if (is_new) {
      const Graph stripe = stripe_of(graph_, node, turn.rows, input_rows);
      calls->second = lower(stripe, stripe.nodes[0]).calls;
    }
    std::vector<Argument> places;
    for (size_t i = 0, read = 0; i < node.inputs.size(); ++i) {
      const bool has_rows = is_read_by_rows(graph_, node, i);
      places.push_back(has_rows ? place_of(stage.reads[read].map, turn.read_offsets[read])
                                : variable(node.inputs[i]));
      read += has_rows ? 1 : 0;
    }
    places.push_back(place_of(stage.writes, turn.write_offset));

    const int64_t row_bytes = chain_.maps[stage.writes].row_bytes;
    Action& action =
        actions.emplace_back(Action{node.layer,
                                    calls->second,
                                    {{node.outputs[0],
                                      {turn.rows.begin * row_bytes, turn.rows.end * row_bytes},
                                      places.back()}}});
    for (Call& call : action.calls) {
      for (Argument& argument : call.arguments) {
        if (argument.place == Argument::Place::kTensor) argument = places[argument.tensor];
      }
    }
    if (!turn.moved.empty())
      action.calls.insert(action.calls.begin(),
                          copy_call(place_of(stage.writes, turn.moved.begin),
                                    place_of(stage.writes, 0), turn.moved.size()));
  }
  return actions;
}

}  // namespace tegula::mcu
