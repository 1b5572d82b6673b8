#include "compiler/quantize/choices.h"

#include <algorithm>

#include "base/overloaded.h"

namespace tegula::quantize {
namespace {

// A value that would keep fewer steps than this is swamped by its partner: a score by its mask, or
// a probability by the coordinates that it is joined to.
constexpr float kFewestSteps = 4;
constexpr float kFewestStepsInOutput = 32;

bool suits_8_bits(Unary::Kind kind) {
  using enum Unary::Kind;
  switch (kind) {
    case kIdentity:
    case kAbs:
    case kTanh:
    case kLogistic:
    case kElu:
    case kGelu:
    case kGeluByTanh:
    case kHardSwish:
    case kSwish:
    case kErf:
    case kAtan:
    case kRoundToFloat16:
    case kRoundToBfloat16:
      return true;
    case kSign:
    case kSignOrZero:
    case kFloor:
    case kCeil:
    case kRound:
    case kSqrt:
    case kRsqrt:
    case kExp:
    case kLog:
    case kSin:
    case kCos:
      return false;
  }
  return false;
}

class Chooser {
 public:
  Chooser(const Graph& graph, std::span<const Statistics> statistics)
      : graph_(graph),
        choices_{std::vector<bool>(graph.tensors.size())},
        readers_(graph.tensors.size()),
        is_result_(graph.tensors.size()) {
    for (TensorId id = 0; id < graph.tensors.size(); ++id) {
      Range& range = choices_.ranges.emplace_back(statistics[id].whole_range());
      if (graph.tensors[id].type == DType::kFloat32)
        range.include(graph.tensors[id].data.decoded().as<float>());
    }
    for (const TensorId id : graph.outputs) is_result_[id] = true;
    for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
      for (const TensorId id : node->inputs) {
        readers_[id].push_back(&*node);
        if (is_result_[node->outputs[0]] &&
            (only_moves(*node) || std::holds_alternative<Softmax>(node->op)))
          is_result_[id] = true;
      }
    }
  }

  // Sums of products always gain. The rest follow their inputs, or lead the way to such a sum.
  void choose_nodes() {
    std::vector<bool> leads_to_sums(graph_.tensors.size());
    for (auto node = graph_.nodes.rbegin(); node != graph_.nodes.rend(); ++node) {
      const std::vector<const Node*>& readers = readers_[node->outputs[0]];
      leads_to_sums[node->outputs[0]] =
          !readers.empty() && std::ranges::all_of(readers, [&](const Node* reader) {
            return has_int8_form(*reader) &&
                   (sums_products(*reader) || leads_to_sums[reader->outputs[0]]);
          });
    }
    std::vector<bool> is_input(graph_.tensors.size());
    for (const TensorId id : graph_.inputs) is_input[id] = true;
    for (const Node& node : graph_.nodes) {
      const bool leads = leads_to_sums[node.outputs[0]];
      const bool follows = std::ranges::all_of(node.inputs, [&](TensorId id) {
        return choices_.is_int8[id] || graph_.tensors[id].is_constant() || (leads && is_input[id]);
      });
      choices_.is_int8[node.outputs[0]] =
          dequantizes_int8(graph_, node) ||
          (has_int8_form(node) && (sums_products(node) || follows || (leads && only_moves(node))));
    }
  }

  // A model's results are often its largest values, so those are never cut.
  void clip(std::span<const Statistics> statistics) {
    for (const Node& node : graph_.nodes) {
      const TensorId id = node.outputs[0];
      if (!is_result_[id] && choices_.ranges[id].is_finite())
        choices_.ranges[id] = statistics[id].least_squares_range();
    }
  }

  // What only a copy reads is made in the copy's steps, so it is rounded once.
  void pass_ranges_back() {
    std::vector<bool> is_output(graph_.tensors.size());
    for (const TensorId id : graph_.outputs) is_output[id] = true;
    for (auto node = graph_.nodes.rbegin(); node != graph_.nodes.rend(); ++node) {
      if (!choices_.is_int8[node->outputs[0]] || !only_moves(*node)) continue;
      for (const TensorId id : node->inputs) {
        if (readers_[id].size() == 1 && !is_output[id])
          choices_.ranges[id] = choices_.ranges[node->outputs[0]];
      }
    }
  }

  Choices build() && { return std::move(choices_); }

 private:
  static bool only_moves(const Node& node) {
    return keeps_scale(node) || std::holds_alternative<StridedCopy>(node.op);
  }

  bool sums_products(const Node& node) const {
    return std::holds_alternative<MatMul>(node.op) ||
           (std::holds_alternative<Convolution>(node.op) &&
            element_count(graph_.input(node, 1).shape, 1) > 1);
  }

  bool swamps_an_input(const Node& node, float fewest_steps) const {
    const float step = choices_.ranges[node.outputs[0]].width() / 255;
    return std::ranges::any_of(node.inputs, [&](TensorId id) {
      const float width = choices_.ranges[id].width();
      return !graph_.tensors[id].is_constant() && width > 0 && width < fewest_steps * step;
    });
  }

  // Roots, logarithms, squares and quotients, as in a layer normalisation, span too much for 8
  // bits.
  bool has_int8_form(const Node& node) const {
    const auto is_usable = [&](TensorId id) {
      return graph_.tensors[id].type == DType::kFloat32 && choices_.ranges[id].is_finite();
    };
    if (!std::ranges::all_of(node.inputs, is_usable) || !is_usable(node.outputs[0])) return false;
    return std::visit(Overloaded{[&](const Binary& op) {
                                   using enum Binary::Kind;
                                   if (op.kind == kDivide)
                                     return graph_.input(node, 1).is_constant() &&
                                            graph_.input(node, 1).elements() == 1;
                                   if (op.kind == kMultiply)
                                     return node.inputs[0] != node.inputs[1];
                                   if (op.kind == kAdd || op.kind == kSubtract)
                                     return !swamps_an_input(node, kFewestSteps);
                                   return op.kind == kPrelu || op.chooses_a_value();
                                 },
                                 [](const Unary& op) { return suits_8_bits(op.kind); },
                                 [](const Reduce& op) { return op.kind != Reduce::Kind::kProduct; },
                                 [&](const StridedCopy& op) {
                                   return op.boxes.size() == 1 ||
                                          !swamps_an_input(node, is_result_[node.outputs[0]]
                                                                     ? kFewestStepsInOutput
                                                                     : kFewestSteps);
                                 },
                                 []<typename Op>(const Op& /*op*/) {
                                   return std::is_same_v<Op, Convolution> ||
                                          std::is_same_v<Op, MatMul> || std::is_same_v<Op, Pool> ||
                                          std::is_same_v<Op, Reshape> ||
                                          std::is_same_v<Op, Resize> || std::is_same_v<Op, Softmax>;
                                 }},
                      node.op);
  }

  const Graph& graph_;
  Choices choices_;
  std::vector<std::vector<const Node*>> readers_;
  std::vector<bool> is_result_;
};

}  // namespace

bool dequantizes_int8(const Graph& graph, const Node& node) {
  const auto* convert = std::get_if<Convert>(&node.op);
  return convert != nullptr && convert->kind == Convert::Kind::kDequantize &&
         graph.input(node).type == DType::kInt8;
}

bool keeps_scale(const Node& node) {
  if (const auto* copy = std::get_if<StridedCopy>(&node.op))
    return copy->boxes.size() == 1 && copy->fill.value_or(0) == 0;
  if (const auto* pool = std::get_if<Pool>(&node.op)) return pool->kind == Pool::Kind::kMax;
  if (const auto* reduce = std::get_if<Reduce>(&node.op)) return reduce->chooses_a_value();
  return std::holds_alternative<Reshape>(node.op);
}

Choices choices_for(const Graph& graph, std::span<const Statistics> statistics, Clipping clipping) {
  Chooser chooser(graph, statistics);
  chooser.choose_nodes();
  if (clipping == Clipping::kLeastSquares) chooser.clip(statistics);
  chooser.pass_ranges_back();
  return std::move(chooser).build();
}

}  // namespace tegula::quantize
