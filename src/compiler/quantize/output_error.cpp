#include "compiler/quantize/output_error.h"

#include <algorithm>

namespace tegula::quantize {
namespace {

// Of the values' own size. Steps are sized for the offset too, so a good model is noisy beside a
// small spread.
constexpr double kLeastSpread = 0.25;

double root_of_ratio(double squared_error, double squared_size) {
  return squared_error > 0 ? std::sqrt(squared_error / std::max(squared_size, 1e-30)) : 0;
}

// A sigmoid that stays below this has found nothing in the samples.
constexpr float kLeastFinding = 0.5F;

}  // namespace

void Difference::add(float got, float wanted) {
  if (std::isinf(wanted) && got == wanted) return;  // A mask's, which both models keep.
  if (!std::isfinite(got) || !std::isfinite(wanted)) {
    squared_error_ = INFINITY;
    return;
  }
  const double error = double{got} - wanted;
  ++count_;
  sum_ += wanted;
  squared_value_ += double{wanted} * wanted;
  squared_error_ += error * error;
}

double Difference::relative() const { return root_of_ratio(squared_error_, squared_value_); }

double Difference::relative_to_spread() const {
  const double squared_spread = squared_value_ - sum_ * sum_ / std::max(count_, 1.0);
  return root_of_ratio(squared_error_,
                       std::max(squared_spread, kLeastSpread * kLeastSpread * squared_value_));
}

OutputJudge::OutputJudge(const Graph& graph, std::span<const Statistics> statistics)
    : graph_(graph),
      statistics_(statistics),
      origins_(graph.tensors.size()),
      is_chosen_(graph.tensors.size()) {
  for (const Node& node : graph.nodes) {
    const TensorId id = node.outputs[0];
    const bool rearranges = (std::holds_alternative<Reshape>(node.op) ||
                             std::holds_alternative<StridedCopy>(node.op)) &&
                            node.inputs.size() == 1 &&
                            graph.input(node).elements() == graph.output(node).elements();
    origins_[id] = rearranges ? origins_[node.inputs[0]] : &node;
    const bool chooses =
        std::holds_alternative<TopK>(node.op) || std::holds_alternative<Detection>(node.op);
    const bool follows_choice =
        std::ranges::any_of(node.inputs, [&](TensorId input) -> bool { return is_chosen_[input]; });
    is_chosen_[id] = chooses || (follows_choice && !std::holds_alternative<Convolution>(node.op));
  }
}

bool OutputJudge::is_sigmoid(TensorId id) const {
  const auto* unary = origins_[id] != nullptr ? std::get_if<Unary>(&origins_[id]->op) : nullptr;
  return unary != nullptr && unary->kind == Unary::Kind::kLogistic;
}

std::vector<TensorId> OutputJudge::judged_for(TensorId output,
                                              const std::vector<bool>& is_held) const {
  std::vector<bool> is_wanted(graph_.tensors.size());
  is_wanted[output] = true;
  std::vector<TensorId> judged;
  for (auto node = graph_.nodes.rbegin(); node != graph_.nodes.rend(); ++node) {
    const TensorId id = node->outputs[0];
    if (!is_wanted[id]) continue;
    const bool is_faint = is_sigmoid(id) && statistics_[id].whole_range().high < kLeastFinding;
    if (!is_held[id] || is_chosen_[id] || is_faint) {
      for (const TensorId input : node->inputs) is_wanted[input] = true;
      continue;
    }
    judged.push_back(id);
    const Node* origin = origins_[id];
    if (origin == nullptr || !std::holds_alternative<StridedCopy>(origin->op)) continue;
    for (const TensorId part : origin->inputs)
      is_wanted[part] = is_wanted[part] || is_sigmoid(part);
  }
  return judged;
}

}  // namespace tegula::quantize
