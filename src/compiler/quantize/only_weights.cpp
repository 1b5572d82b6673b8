#include "compiler/quantize/only_weights.h"

#include <numeric>

#include "compiler/editor.h"
#include "compiler/quantize/choices.h"
#include "compiler/quantize/weights.h"
#include "export/real_scales.h"
#include "graph/composites.h"
#include "import/arithmetic.h"

namespace tegula::quantize {
namespace {

using enum DType;

constexpr WeightFormat kFourBits{.most = 7, .block = 32};

class WeightQuantizer {
 public:
  WeightQuantizer(const Graph& graph, const AllCorrelations& correlations, const Settings& settings)
      : correlations_(correlations),
        settings_(settings),
        result_{{graph, std::vector<TensorId>(graph.tensors.size()),
                 std::vector(graph.layers.size(),
                             QuantizedGraph::Remark{.reason = "it has no weights"})}},
        graph_(result_.graph),
        editor_(graph_) {
    std::iota(result_.counterparts.begin(), result_.counterparts.end(), 0);
  }

  WithRoundedWeights run() && {
    editor_.run([&](Node& node) {
      const bool embeds = is_embedding(graph_, node);
      if (!embeds &&
          !(std::holds_alternative<Convolution>(node.op) && graph_.input(node).type == kFloat32))
        return;
      const Tensor weights = graph_.input(node, embeds ? 0 : 1);
      Range range;
      range.include(weights.data.decoded().as<float>());
      result_.remarks[node.layer] =
          settings_.keeps_float(node) ? Remark{.reason = "asked for"}
          : !range.is_finite()        ? Remark{.reason = "it has infinite values or NaN"}
          : embeds                    ? embed(node)
          : element_count(weights.shape, 1) < kLeastDepth
              ? Remark{.reason = "it has few weights for each result"}
          : settings_.scheme == Scheme::kDynamic ? quantize_as_it_runs(node)
                                                 : store_in_steps(node);
    });
    return std::move(result_);
  }

 private:
  using Remark = QuantizedGraph::Remark;

  const RoundedWeights& rounded(const Node& node, const WeightFormat& format) {
    const auto [known, is_new] = rounded_.try_emplace(node.inputs[1]);
    if (const auto own = correlations_.find(node.outputs[0]); is_new) {
      known->second = round_weights(graph_.input(node, 1), {}, format,
                                    own != correlations_.end() ? own->second.get() : nullptr,
                                    std::get<Convolution>(node.op).groups);
    }
    result_.weight_errors[node.layer] = known->second.error;
    return known->second;
  }

  TensorId corrected_bias(const Node& node, std::vector<float> values) {
    const int64_t count = std::ssize(values);
    for (int64_t i = 0; i < count; ++i) values[i] += graph_.input(node, 2).data.as<float>()[i];
    return editor_.floats({count}, std::move(values));
  }

  // Only the rows that a run takes become floats.
  Remark embed(Node& node) {
    Tensor table = graph_.input(node);
    const RoundedWeights weights = round_weights(table, {}, {});
    result_.weight_errors[node.layer] = weights.error;
    table.type = kInt8;
    table.data = weights.steps;
    Shape shape = graph_.output(node).shape;
    const TensorId steps = editor_.add(
        Convert{}, {editor_.add(node.op, {editor_.put(table), node.inputs[1]}, shape, kInt8)},
        shape);
    shape.back() = 1;
    node.inputs = {
        steps,
        editor_.add(node.op, {editor_.floats({table.shape[0], 1}, weights.scales), node.inputs[1]},
                    shape)};
    node.op = Binary{Binary::Kind::kMultiply};
    return {"w8", "it is a table of embeddings"};
  }

  Remark store_in_steps(Node& node) {
    Tensor weights = graph_.input(node, 1);
    const int64_t depth = element_count(weights.shape, 1);
    const bool has_4_bits = settings_.scheme == Scheme::kWeights4 && depth % kFourBits.block == 0;
    const RoundedWeights& own = rounded(node, has_4_bits ? kFourBits : WeightFormat());
    const Constant steps =
        has_4_bits ? *Constant::derive(Widened{Widened::From::kInt4, weights.elements()},
                                       {exporting::packed_int4(own.steps.as<int8_t>())})
                   : own.steps;
    weights.data = *Constant::derive(
        BlockScaled{true, weights.shape[0], depth, 1, has_4_bits ? kFourBits.block : depth},
        {steps, Bytes(own.scales)});
    node.inputs = {node.inputs[0], editor_.put(weights), corrected_bias(node, own.corrections)};
    if (settings_.scheme == Scheme::kWeights4 && !has_4_bits)
      return {"w8", "its rows are no whole blocks of 32"};
    return {has_4_bits ? "w4" : "w8", "asked for"};
  }

  // As TFLite's hybrid operators do it: a scale for each row of a matrix, or for each picture.
  Remark quantize_as_it_runs(Node& node) {
    Convolution op = std::get<Convolution>(node.op);
    if (op.groups > 1) return store_in_steps(node);
    const RoundedWeights& own = rounded(node, {});
    const Shape input = graph_.input(node).shape;
    const Shape output = graph_.output(node).shape;
    const int64_t channels = output[3];
    const int64_t rows = element_count(input, 0, op.window.is_pointwise() ? 3 : 1);
    const Shape by_row = {rows, element_count(output) / rows / channels, channels};
    Tensor weights = graph_.input(node, 1);
    weights.type = kInt8;
    weights.data = own.steps;
    const Binary times{Binary::Kind::kMultiply};
    const Binary plus_bias{.kind = Binary::Kind::kAdd, .clamp = std::exchange(op.clamp, {})};
    op.multipliers.assign(channels, importing::kRawSum);
    op.rounding = Rounding::kOnce;

    const Shape matrix = {rows, element_count(input) / rows};
    const bool is_asymmetric =
        op.window.is_pointwise() || std::ranges::count(own.scales, own.scales[0]) < channels;
    const TensorId steps = editor_.add(RowQuantize{is_asymmetric},
                                       {editor_.reshape(node.inputs[0], matrix)}, matrix, kInt16);
    const TensorId scales = editor_.put({.type = kFloat32, .shape = {rows, 1}});
    graph_.nodes.back().outputs.push_back(scales);
    const std::vector operands = {
        editor_.reshape(steps, input), editor_.put(weights),
        editor_.put(
            {.type = kInt32, .shape = {channels}, .data = Bytes(std::vector<int32_t>(channels))})};
    const TensorId sums = editor_.add(op, operands, output, kInt32);
    const TensorId gains = editor_.add(
        times, {editor_.reshape(scales, {rows, 1, 1}), editor_.floats({channels}, own.scales)},
        {rows, 1, channels});
    const TensorId reals = editor_.add(
        times, {editor_.reshape(editor_.add(Convert{}, {sums}, output), by_row), gains}, by_row);
    node.inputs = {editor_.reshape(reals, output), corrected_bias(node, own.corrections)};
    node.op = plus_bias;
    return {"dynamic", "asked for"};
  }

  const AllCorrelations& correlations_;
  const Settings& settings_;
  WithRoundedWeights result_;
  Graph& graph_;
  Editor editor_;
  std::map<TensorId, RoundedWeights> rounded_;  // By the float weights.
};

}  // namespace

WithRoundedWeights quantize_weights(const Graph& graph, const AllCorrelations& correlations,
                                    const Settings& settings) {
  WithRoundedWeights result = WeightQuantizer(graph, correlations, settings).run();
  locate_composites(result.graph);
  return result;
}

}  // namespace tegula::quantize
