#include "compiler/quantize/integer_forms.h"

#include <map>

#include "compiler/editor.h"

namespace tegula::quantize {
namespace {

using enum Binary::Kind;

// centred / sqrt(mean(centred * centred) + epsilon)
struct Norm {
  TensorId centred = 0;
  const Node* variance = nullptr;
  float epsilon = 0;
};

class NormFinder {
 public:
  NormFinder(const Graph& graph, const Editor& editor) : graph_(graph), editor_(editor) {}

  std::optional<Norm> ending_in(const Node& node) const {
    if (is_kind<Binary>(&node, kDivide))
      return of(node.inputs[0], operand_of(maker(&node, 1), Unary::Kind::kSqrt));
    for (size_t side = 0; side < 2 && is_kind<Binary>(&node, kMultiply); ++side) {
      const Node* inverse = maker(&node, 1 - side);
      const bool divides = is_kind<Binary>(inverse, kDivide) && number(*inverse, 0) == 1;
      const Node* sum = divides ? operand_of(maker(inverse, 1), Unary::Kind::kSqrt)
                                : operand_of(inverse, Unary::Kind::kRsqrt);
      if (const std::optional<Norm> norm = of(node.inputs[side], sum)) return norm;
    }
    return std::nullopt;
  }

 private:
  const Node* maker(const Node* reader, size_t input = 0) const {
    return editor_.maker_of(reader->inputs[input]);
  }

  const Node* operand_of(const Node* node, Unary::Kind kind) const {
    return is_kind<Unary>(node, kind) && is_open(std::get<Unary>(node->op).clamp) ? maker(node)
                                                                                  : nullptr;
  }

  std::optional<float> number(const Node& node, size_t input) const {
    const Tensor& own = graph_.input(node, input);
    return own.is_constant() && own.elements() == 1 ? std::optional(own.data.as<float>()[0])
                                                    : std::nullopt;
  }

  std::optional<Norm> of(TensorId centred, const Node* sum) const {
    Norm norm{centred, sum};
    if (is_kind<Binary>(sum, kAdd)) {
      const size_t side = number(*sum, 0) ? 0 : 1;
      norm = {centred, maker(sum, 1 - side), number(*sum, side).value_or(-1)};
    }
    if (norm.epsilon < 0 || !is_kind<Reduce>(norm.variance, Reduce::Kind::kMean))
      return std::nullopt;
    const Node* square = maker(norm.variance);
    if (!is_kind<Binary>(square, kMultiply) || square->inputs[0] != square->inputs[1])
      return std::nullopt;
    // Some exporters subtract the mean twice.
    const Node* first = maker(square);
    const Node* second = editor_.maker_of(centred);
    const bool is_twin = is_kind<Binary>(first, kSubtract) && is_kind<Binary>(second, kSubtract) &&
                         first->inputs == second->inputs;
    return square->inputs[0] == centred || is_twin ? std::optional(norm) : std::nullopt;
  }

  const Graph& graph_;
  const Editor& editor_;
};

}  // namespace

void make_scalings_convolutions(Graph& graph, const Settings& settings) {
  Editor editor(graph);
  editor.run([&](Node& node) {
    if (!is_kind<Binary>(&node, kMultiply) || graph.output(node).type != DType::kFloat32 ||
        settings.keeps_float(node))
      return;
    const size_t side = graph.input(node).is_constant() ? 1 : 0;
    const Shape shape = graph.output(node).shape;
    Tensor gains = graph.input(node, 1 - side);
    const int64_t channels = graph.output(node).channels();
    if (!gains.is_constant() || channels == 1 || gains.elements() != channels ||
        gains.channels() != channels || graph.input(node, side).shape != shape)
      return;
    gains.shape = {channels, 1, 1, 1};
    const Shape map = {1, element_count(shape) / channels, 1, channels};
    const std::vector operands = {editor.reshape(node.inputs[side], map), editor.put(gains),
                                  editor.floats({channels}, std::vector<float>(channels))};
    node.inputs = {editor.add(
        Convolution{.groups = channels, .clamp = std::get<Binary>(node.op).clamp}, operands, map)};
    node.op = Reshape{shape};
  });
}

void stabilize_normalizations(Graph& graph, std::span<const Survey> surveys,
                              const Settings& settings, Forced& forced) {
  // Rows below this share of the largest are scaled less: a table of roots is too coarse near 0.
  constexpr float kLeastShare = 1.0F / 64;
  Editor editor(graph);
  const NormFinder finder(graph, editor);
  editor.run([&](Node& node) {
    if (graph.output(node).type != DType::kFloat32 || settings.keeps_float(node)) return;
    const std::optional<Norm> norm = finder.ending_in(node);
    if (!norm) return;
    const float largest = surveys[norm->centred].whole_range().magnitude();
    const Shape shape = graph.tensors[norm->centred].shape;
    if (!std::isnormal(largest) || shape != graph.output(node).shape) return;
    const Shape rows = graph.output(*norm->variance).shape;
    const auto add = [&](Primitive op, std::vector<TensorId> inputs, const Shape& own) {
      return *forced.in_16_bits.insert(editor.add(std::move(op), std::move(inputs), own)).first;
    };
    const Binary times{kMultiply};
    const Reduce mean = std::get<Reduce>(norm->variance->op);

    const TensorId sizes = add(Unary{Unary::Kind::kAbs}, {norm->centred}, shape);
    const TensorId most = add(Reduce{.axes = mean.axes, .kind = Reduce::Kind::kMax}, {sizes}, rows);
    const TensorId root = add(
        Unary{Unary::Kind::kRsqrt, {.high = 1 / std::sqrt(largest * kLeastShare)}}, {most}, rows);
    const TensorId gain = add(times, {root, root}, rows);
    const TensorId scaled = add(times, {norm->centred, gain}, shape);
    TensorId variance = add(mean, {add(times, {scaled, scaled}, shape)}, rows);
    if (std::ranges::min(surveys[norm->variance->outputs[0]].lows) < 1000 * norm->epsilon) {
      const TensorId epsilon =
          add(times, {add(times, {gain, gain}, rows), editor.floats({}, {norm->epsilon})}, rows);
      variance = add(Binary{kAdd}, {variance, epsilon}, rows);
    }
    // Only a row of nearly zeros passes this, and its huge inverse would take all the steps.
    const float most_inverse = 8 * std::sqrt(static_cast<float>(element_count(shape)) /
                                             static_cast<float>(element_count(rows)));
    node.inputs = {scaled,
                   add(Unary{Unary::Kind::kRsqrt, {.high = most_inverse}}, {variance}, rows)};
    std::get<Binary>(node.op).kind = kMultiply;
    forced.in_16_bits.insert(node.outputs[0]);
    if (const Node* difference = editor.maker_of(norm->centred);
        is_kind<Binary>(difference, kSubtract) &&
        is_kind<Reduce>(editor.maker_of(difference->inputs[1]), Reduce::Kind::kMean)) {
      forced.in_16_bits.insert({norm->centred, difference->inputs[1]});
    }
  });
}

void soften_masks(Graph& graph, std::span<const Survey> surveys, const Settings& settings,
                  Forced& forced) {
  // A score this far below its row's best has a weight of 1e-7.
  constexpr float kNegligible = 16;
  Editor editor(graph);
  std::map<TensorId, float> floors;
  std::set<TensorId> weights;
  for (const Node& node : graph.nodes) {
    const auto* softmax = std::get_if<Softmax>(&node.op);
    if (softmax == nullptr || graph.input(node).type != DType::kFloat32 ||
        settings.keeps_float(node))
      continue;
    const Survey& scores = surveys[node.inputs[0]];
    if (!surveys[node.outputs[0]].has_nan) weights.insert(node.outputs[0]);
    if (scores.whole_range().low > Survey::kMasked || !std::isfinite(scores.least_row_maximum))
      continue;
    const Node* maker = editor.maker_of(node.inputs[0]);
    while (maker != nullptr && std::holds_alternative<Reshape>(maker->op))
      maker = editor.maker_of(maker->inputs[0]);
    if (maker != nullptr)
      floors[maker->outputs[0]] = scores.least_row_maximum - kNegligible / softmax->beta;
  }
  const auto range_of = [&](TensorId id) {
    Range range = id < surveys.size() ? surveys[id].whole_range() : Range();
    range.include(graph.tensors[id].data.decoded().as<float>());
    return range;
  };
  const auto raised = [&](TensorId id, float floor) {
    const Tensor own = graph.tensors[id];
    if (!own.is_constant()) return editor.add(Unary{.clamp = {.low = floor}}, {id}, own.shape);
    std::vector<float> values;
    for (const float value : own.data.as<float>()) values.push_back(std::max(value, floor));
    return editor.floats(own.shape, values);
  };
  editor.run([&](Node& node) {
    const bool selects = std::holds_alternative<Select>(node.op);
    // PyTorch replaces the NaNs of a row that is masked whole, and integers have none.
    if (const Node* test = selects ? editor.maker_of(node.inputs[0]) : nullptr;
        is_kind<Binary>(test, kNotEqual) && weights.contains(node.inputs[2]) &&
        test->inputs == std::vector(2, node.inputs[2])) {
      node = {Reshape{graph.output(node).shape}, {node.inputs[2]}, node.outputs, node.layer};
      return;
    }
    // It also adds a mask of zeros where there is none, and that would round the scores again.
    if (is_kind<Binary>(&node, kAdd) && is_open(std::get<Binary>(node.op).clamp) &&
        graph.input(node, 1).type == DType::kFloat32 && graph.input(node, 1).is_constant() &&
        range_of(node.inputs[1]).width() == 0 &&
        graph.input(node).shape == graph.output(node).shape) {
      node = {Reshape{graph.output(node).shape}, {node.inputs[0]}, node.outputs, node.layer};
      return;
    }
    const auto floor = floors.find(node.outputs[0]);
    if (floor == floors.end() || settings.keeps_float(node) ||
        (!selects && !is_kind<Binary>(&node, kAdd)))
      return;
    const size_t last = node.inputs.size() - 1;
    const bool is_last = range_of(node.inputs[last]).low < Survey::kMasked;
    const Range scores = range_of(node.inputs[is_last ? last - 1 : last]);
    if (scores.low < Survey::kMasked || !scores.is_finite()) return;
    TensorId& mask = node.inputs[is_last ? last : last - 1];
    // Other inputs may give larger scores than the samples did.
    mask = raised(mask, floor->second - (selects ? 0 : 1.5F * scores.high));
    if (!selects) std::get<Binary>(node.op).clamp.low = floor->second;
    forced.integers.insert(node.outputs[0]);
  });
}

}  // namespace tegula::quantize
