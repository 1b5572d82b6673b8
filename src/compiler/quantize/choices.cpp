#include "compiler/quantize/choices.h"

#include <algorithm>

#include "base/overloaded.h"
#include "compiler/editor.h"
#include "export/resizing.h"

namespace tegula::quantize {
namespace {

// A value that would keep fewer steps than this is swamped by its partner: a score by its mask, or
// a probability by the coordinates that it is joined to.
constexpr float kFewestSteps = 4;
constexpr float kFewestStepsInOutput = 32;
// A sum gets 16 bits if it needs them.
constexpr float kFewestStepsInSum = kFewestSteps / 128;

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
        choices_{.is_integer = std::vector<bool>(graph.tensors.size()),
                 .has_16_bits = std::vector<bool>(graph.tensors.size())},
        readers_(graph.tensors.size()),
        is_result_(graph.tensors.size()) {
    for (const Statistics& own : statistics) choices_.ranges.push_back(own.whole_range());
    choices_.whole_ranges = choices_.ranges;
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

  void rule_out(const Forced& forced, const Settings& settings,
                const std::set<LayerId>& left_float) {
    for (const Node& node : graph_.nodes) {
      const TensorId id = node.outputs[0];
      const bool is_forced = forced.integers.contains(id) || forced.in_16_bits.contains(id);
      const std::string_view why = settings.keeps_float(node) ? "asked for"
                                   : left_float.contains(node.layer)
                                       ? "too much error even in 16 bits"
                                       : why_not_integers(node, is_forced);
      if (!why.empty()) choices_.reasons[id] = why;
    }
  }

  // Sums of products always gain. The rest follow their inputs, or lead the way to such a sum.
  void choose_nodes(const Forced& forced) {
    const auto may_be_integer = [&](const Node* node) {
      return !choices_.reasons.contains(node->outputs[0]);
    };
    const auto gains = [&](const Node* node) {
      return sums_products(*node) || is_embedding(graph_, *node) ||
             forced.integers.contains(node->outputs[0]) ||
             forced.in_16_bits.contains(node->outputs[0]);
    };
    std::vector<bool> leads_to_sums(graph_.tensors.size());
    for (auto node = graph_.nodes.rbegin(); node != graph_.nodes.rend(); ++node) {
      const std::vector<const Node*>& readers = readers_[node->outputs[0]];
      leads_to_sums[node->outputs[0]] =
          !readers.empty() && std::ranges::all_of(readers, [&](const Node* reader) {
            return may_be_integer(reader) &&
                   (sums_products(*reader) || leads_to_sums[reader->outputs[0]]);
          });
    }
    std::vector<bool> is_input(graph_.tensors.size());
    for (const TensorId id : graph_.inputs) is_input[id] = true;
    for (const Node& node : graph_.nodes) {
      const TensorId result = node.outputs[0];
      const bool leads = leads_to_sums[result];
      const bool follows =
          std::ranges::all_of(node.inputs,
                              [&](TensorId id) {
                                const Tensor& input = graph_.tensors[id];
                                return choices_.is_integer[id] || input.is_constant() ||
                                       input.type != DType::kFloat32 || (leads && is_input[id]);
                              }) &&
          (leads || std::ranges::any_of(
                        node.inputs, [&](TensorId id) -> bool { return choices_.is_integer[id]; }));
      choices_.is_integer[result] =
          dequantizes_int8(graph_, node) ||
          (may_be_integer(&node) && (gains(&node) || follows || (leads && only_moves(node))));
      if (!choices_.is_integer[result]) choices_.reasons.emplace(result, "its input is float");
      if (choices_.is_integer[result] && forced.in_16_bits.contains(result))
        choices_.widen(result, "a normalisation needs it");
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
      if (!choices_.is_integer[node->outputs[0]] || !only_moves(*node)) continue;
      for (const TensorId id : node->inputs) {
        if (readers_[id].size() > 1 || is_output[id]) continue;
        choices_.ranges[id] = choices_.ranges[node->outputs[0]];
        choices_.whole_ranges[id] = choices_.whole_ranges[node->outputs[0]];
      }
    }
  }

  Choices build() && { return std::move(choices_); }

 private:
  bool only_moves(const Node& node) const {
    return keeps_scale(graph_, node) || std::holds_alternative<StridedCopy>(node.op);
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

  // Empty if nothing speaks against them.
  std::string_view why_not_integers(const Node& node, bool is_forced) const {
    const auto is_finite = [&](TensorId id) { return choices_.ranges[id].is_finite(); };
    if (!std::ranges::all_of(node.inputs, is_finite) || !is_finite(node.outputs[0]))
      return "it has infinite values or NaN";
    if (is_forced) return {};
    if (graph_.output(node).type != DType::kFloat32 || !has_integer_form(node))
      return "it has no integer form";
    const auto* copy = std::get_if<StridedCopy>(&node.op);
    const bool joins = copy != nullptr && copy->boxes.size() > 1;
    const bool adds = is_kind<Binary>(&node, Binary::Kind::kAdd) ||
                      is_kind<Binary>(&node, Binary::Kind::kSubtract);
    if ((joins || adds || std::holds_alternative<Select>(node.op)) &&
        swamps_an_input(node, joins && is_result_[node.outputs[0]] ? kFewestStepsInOutput
                              : adds                               ? kFewestStepsInSum
                                                                   : kFewestSteps))
      return "one input would swamp another";
    return {};
  }

  // Roots, logarithms, squares and quotients span too much, outside a normalisation.
  bool has_integer_form(const Node& node) const {
    return std::visit(
        Overloaded{
            [&](const Binary& op) {
              using enum Binary::Kind;
              if (op.kind == kDivide)
                return graph_.input(node, 1).is_constant() && graph_.input(node, 1).elements() == 1;
              if (op.kind == kMultiply) return node.inputs[0] != node.inputs[1];
              return is_one_of(op.kind, {kAdd, kSubtract, kPrelu, kMaximum, kMinimum});
            },
            [](const Unary& op) { return suits_8_bits(op.kind); },
            [](const Reduce& op) { return op.kind != Reduce::Kind::kProduct; },
            // TFLite's integers would sample far from where its floats do.
            [&](const Resize& op) {
              const Shape& shape = graph_.input(node).shape;
              return exporting::UsualResize(op, shape, op.arithmetic).distance > kMostSampleShift ||
                     exporting::UsualResize(op, shape, Resize::Arithmetic::kFixed).distance <=
                         kMostSampleShift;
            },
            []<typename Op>(const Op& /*op*/) {
              return std::is_same_v<Op, Convolution> || std::is_same_v<Op, MatMul> ||
                     std::is_same_v<Op, Pool> || std::is_same_v<Op, Reshape> ||
                     std::is_same_v<Op, Softmax> || std::is_same_v<Op, StridedCopy> ||
                     std::is_same_v<Op, Gather> || std::is_same_v<Op, Select>;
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

bool is_embedding(const Graph& graph, const Node& node) {
  constexpr int64_t kFewestElements = 4096;
  const auto* gather = std::get_if<Gather>(&node.op);
  const Tensor& table = graph.input(node);
  return gather != nullptr && gather->axis == 0 && table.is_constant() &&
         table.type == DType::kFloat32 && table.shape.size() == 2 &&
         table.elements() >= kFewestElements;
}

bool keeps_scale(const Graph& graph, const Node& node) {
  if (std::holds_alternative<Gather>(node.op)) return !graph.input(node).is_constant();
  if (const auto* copy = std::get_if<StridedCopy>(&node.op))
    return copy->boxes.size() == 1 && copy->fill.value_or(0) == 0;
  if (const auto* pool = std::get_if<Pool>(&node.op)) return pool->kind == Pool::Kind::kMax;
  if (const auto* reduce = std::get_if<Reduce>(&node.op)) return reduce->chooses_a_value();
  return std::holds_alternative<Reshape>(node.op);
}

Choices choices_for(const Graph& graph, std::span<const Statistics> statistics, Clipping clipping,
                    const Forced& forced, const Settings& settings,
                    const std::set<LayerId>& left_float) {
  Chooser chooser(graph, statistics);
  chooser.rule_out(forced, settings, left_float);
  chooser.choose_nodes(forced);
  if (clipping == Clipping::kLeastSquares) chooser.clip(statistics);
  chooser.pass_ranges_back();
  return std::move(chooser).build();
}

}  // namespace tegula::quantize
