#include "compiler/quantize/equalize.h"

#include <map>

#include "base/overloaded.h"
#include "compiler/editor.h"

namespace tegula::quantize {
namespace {

bool scales_through(Clamp clamp) {
  return (clamp.low == 0 || clamp.low == -INFINITY) && clamp.high == INFINITY;
}

// Whether a positive factor on each channel of its first input comes out on the same channel.
bool passes_factors(const Graph& graph, const Node& node) {
  const Tensor& input = graph.input(node);
  const auto last = std::ssize(input.shape) - 1;
  return graph.output(node).channels() == input.channels() && last >= 0 &&
         std::visit(
             Overloaded{[](const Reshape&) { return true; }, [](const Resize&) { return true; },
                        [](const Pool& op) { return scales_through(op.clamp); },
                        [](const Unary& op) {
                          return op.kind == Unary::Kind::kIdentity && scales_through(op.clamp);
                        },
                        [&](const Binary& op) {
                          return op.kind == Binary::Kind::kPrelu &&
                                 graph.input(node, 1).is_constant() && scales_through(op.clamp);
                        },
                        [&](const Reduce& op) {
                          return op.kind != Reduce::Kind::kProduct &&
                                 std::ranges::count(op.axes, last) == 0;
                        },
                        [&](const StridedCopy& op) {
                          return op.boxes.size() == 1 && op.fill.value_or(0) == 0 &&
                                 op.source_axes[last] == last &&
                                 op.boxes[0].size[last] == input.channels() &&
                                 op.boxes[0].source_step[last] == 1;
                        },
                        [](const auto&) { return false; }},
             node.op);
}

// Calls `visit(output channel, input channel, weight's position)`.
template <typename Visit>
void for_each_weight(const Graph& graph, const Node& convolution, const Visit& visit) {
  const Shape& shape = graph.input(convolution, 1).shape;
  const int64_t per_group = shape[0] / std::get<Convolution>(convolution.op).groups;
  for (int64_t out = 0, position = 0; out < shape[0]; ++out) {
    for (int64_t tap = 0; tap < shape[1] * shape[2]; ++tap) {
      for (int64_t in = out / per_group * shape[3], end = in + shape[3]; in < end; ++in)
        visit(out, in, position++);
    }
  }
}

// Each channel becomes (value - centre) / divisor.
struct Change {
  std::vector<float> centres;
  std::vector<float> divisors;
};

class Equalizer {
 public:
  Equalizer(Graph& graph, std::span<const Survey> surveys, const Settings& settings)
      : graph_(graph),
        surveys_(surveys),
        settings_(settings),
        readers_(graph.tensors.size()),
        uses_(uses_by_tensor(graph)) {
    for (Node& node : graph.nodes) {
      for (const TensorId id : node.inputs) readers_[id].push_back(&node);
    }
  }

  void run() {
    for (Node& node : graph_.nodes) {
      if (is_free_convolution(node) && scales_through(std::get<Convolution>(node.op).clamp))
        equalize_result_of(node);
    }
    // Readers of a copy are found by their results, since the editor moves the nodes.
    Editor editor(graph_);
    editor.run([&](Node& node) {
      const auto found = copies_by_reader_.find(node.outputs[0]);
      if (found == copies_by_reader_.end()) return;
      Node& copy = *found->second;
      if (copy.outputs.empty())
        copy.outputs = {editor.add(copy.op, copy.inputs, Shape(graph_.input(copy).shape))};
      node.inputs[0] = editor.reshape(copy.outputs[0], Shape(graph_.input(node).shape));
    });
  }

 private:
  struct Reach {
    std::vector<Node*> products;
    bool is_closed = true;  // Nothing else reads it.
    bool is_direct = true;  // With only reshapes between, and no padding.
  };

  bool is_free_convolution(const Node& node) const {
    return std::holds_alternative<Convolution>(node.op) &&
           graph_.input(node).type == DType::kFloat32 && !settings_.keeps_float(node);
  }

  Reach reach_of(TensorId start, bool only_through_reshapes) const {
    Reach reach;
    for (std::vector pending = {start}; !pending.empty();) {
      const TensorId id = pending.back();
      pending.pop_back();
      reach.is_closed = reach.is_closed && uses_[id] == std::ssize(readers_[id]);
      for (Node* reader : readers_[id]) {
        const bool is_reshape = std::holds_alternative<Reshape>(reader->op);
        if (is_free_convolution(*reader)) {
          const Window& window = std::get<Convolution>(reader->op).window;
          reach.is_direct =
              reach.is_direct &&
              window.y.before + window.y.after + window.x.before + window.x.after == 0;
          reach.products.push_back(reader);
        } else if (passes_factors(graph_, *reader) && (is_reshape || !only_through_reshapes)) {
          reach.is_direct = reach.is_direct && is_reshape;
          pending.push_back(reader->outputs[0]);
        } else {
          reach.is_closed = false;
        }
      }
    }
    return reach;
  }

  void equalize_result_of(Node& maker) {
    const Survey& survey = surveys_[maker.outputs[0]];
    // A scaling is cheap to do twice: once for the products, and once for the other readers.
    const bool is_scaling = graph_.input(maker, 1).elements() == graph_.input(maker).channels() &&
                            graph_.input(maker).shape == graph_.output(maker).shape;
    const Reach reach = reach_of(maker.outputs[0], is_scaling);
    if (reach.products.empty() || (!reach.is_closed && !is_scaling) || survey.has_nan ||
        !std::isnormal(survey.whole_range().width()))
      return;

    // Each step of an unrolled loop would get weights of its own.
    const auto shares_weights = [&](const Node* node) { return uses_[node->inputs[1]] > 1; };
    if (shares_weights(&maker) || std::ranges::any_of(reach.products, shares_weights)) return;
    // Its own input is still to be replaced by a copy.
    if (!reach.is_closed && copies_by_reader_.contains(maker.outputs[0])) return;

    const size_t channels = survey.lows.size();
    Change best{std::vector<float>(channels), std::vector<float>(channels, 1)};
    const double unchanged = noise_of(best, survey, reach.products);
    double least = unchanged * (reach.is_closed ? 0.9 : 0.5);
    const double bar = least;
    Change trial = best;
    if (reach.is_direct && is_open(std::get<Convolution>(maker.op).clamp)) {
      for (size_t i = 0; i < channels; ++i)
        trial.centres[i] = (survey.lows[i] + survey.highs[i]) / 2;
    }
    const std::vector<float> sizes = sizes_of(maker, survey, trial.centres);
    // Short of 1, so that channels keep some room for values that the samples lack.
    for (const float power : {0.0F, 0.25F, 0.5F, 0.75F}) {
      for (size_t i = 0; i < channels; ++i) trial.divisors[i] = std::pow(sizes[i], power);
      if (const double noise = noise_of(trial, survey, reach.products); noise < least)
        std::tie(least, best) = std::tie(noise, trial);
    }
    if (least == bar) return;
    for (Node* product : reach.products) change_reader(*product, best);
    if (reach.is_closed) return change_maker(maker, best);
    const auto copy = std::make_shared<Node>(Node{maker.op, maker.inputs});
    for (const TensorId id : maker.inputs) ++uses_[id];
    change_maker(*copy, best);
    for (const Node* product : reach.products) copies_by_reader_[product->outputs[0]] = copy;
  }

  // As shares of the largest. A channel that the samples hardly woke is judged by its weights.
  std::vector<float> sizes_of(const Node& maker, const Survey& survey,
                              std::span<const float> centres) const {
    const Bytes weights = graph_.input(maker, 1).data.decoded();
    std::vector<float> norms(centres.size());
    for_each_weight(graph_, maker,
                    [&, values = weights.as<float>()](int64_t out, int64_t /*in*/, int64_t i) {
                      norms[out] += values[i] * values[i];
                    });
    std::vector<float> sizes;
    std::vector<float> ratios;
    for (size_t i = 0; i < centres.size(); ++i) {
      sizes.push_back(std::max(survey.highs[i] - centres[i], centres[i] - survey.lows[i]));
      ratios.push_back(sizes[i] / std::max(norms[i] = std::sqrt(norms[i]), 1e-20F));
    }
    std::ranges::nth_element(ratios, ratios.begin() + std::ssize(ratios) / 2);
    const float largest = std::max(std::ranges::max(sizes), 1e-20F);
    for (size_t i = 0; i < sizes.size(); ++i)
      sizes[i] = std::clamp(std::max(sizes[i], norms[i] * ratios[ratios.size() / 2] / 2) / largest,
                            1e-4F, 1.0F);
    return sizes;
  }

  // The squared error that rounding the tensor and the readers' weights would add to their sums.
  double noise_of(const Change& change, const Survey& survey,
                  std::span<Node* const> products) const {
    Range range;
    std::vector<double> variances;
    for (size_t i = 0; i < change.divisors.size(); ++i) {
      const float divisor = change.divisors[i];
      range.include(std::array{(survey.lows[i] - change.centres[i]) / divisor,
                               (survey.highs[i] - change.centres[i]) / divisor});
      variances.push_back(survey.variance(static_cast<int64_t>(i)) / divisor / divisor);
    }
    double noise = 0;
    for (const Node* product : products) {
      struct Sums {
        double squares = 0;
        double variance = 0;
        float largest = 0;
      };
      std::vector<Sums> rows(graph_.output(*product).channels());
      const Bytes weights = graph_.input(*product, 1).data.decoded();
      for_each_weight(
          graph_, *product, [&, values = weights.as<float>()](int64_t out, int64_t in, int64_t i) {
            const float weight = values[i] * change.divisors[in];
            rows[out] = {rows[out].squares + weight * weight, rows[out].variance + variances[in],
                         std::max(rows[out].largest, std::abs(weight))};
          });
      for (const Sums& row : rows)
        noise += std::pow(range.width() / 255, 2) * row.squares +
                 std::pow(row.largest / 127, 2) * row.variance;
    }
    return noise;
  }

  std::vector<float> values_of(const Node& node, size_t input) const {
    const Bytes bytes = graph_.input(node, input).data.decoded();
    return {bytes.as<float>().begin(), bytes.as<float>().end()};
  }

  // The old values go now if nothing else has them, so that not all weights are held twice.
  void replace(Node& node, size_t input, std::vector<float> values) {
    TensorId& id = node.inputs[input];
    if (uses_[id] > 1) {
      --uses_[id];
      graph_.tensors.push_back(Tensor(graph_.tensors[id]));
      id = graph_.tensors.size() - 1;
      uses_.push_back(1);
    }
    graph_.tensors[id].data = Bytes(std::move(values));
  }

  void change_maker(Node& maker, const Change& change) {
    std::vector<float> weights = values_of(maker, 1);
    std::vector<float> bias = values_of(maker, 2);
    for_each_weight(graph_, maker, [&](int64_t out, int64_t /*in*/, int64_t i) {
      weights[i] /= change.divisors[out];
    });
    for (size_t i = 0; i < bias.size(); ++i)
      bias[i] = (bias[i] - change.centres[i]) / change.divisors[i];
    replace(maker, 1, std::move(weights));
    replace(maker, 2, std::move(bias));
  }

  void change_reader(Node& reader, const Change& change) {
    std::vector<float> weights = values_of(reader, 1);
    const std::vector<float> old_bias = values_of(reader, 2);
    std::vector<double> bias(old_bias.begin(), old_bias.end());
    for_each_weight(graph_, reader, [&](int64_t out, int64_t in, int64_t i) {
      bias[out] += double{weights[i]} * change.centres[in];
      weights[i] *= change.divisors[in];
    });
    replace(reader, 1, std::move(weights));
    replace(reader, 2, {bias.begin(), bias.end()});
  }

  Graph& graph_;
  std::span<const Survey> surveys_;
  const Settings& settings_;
  std::vector<std::vector<Node*>> readers_;
  std::vector<int64_t> uses_;
  std::map<TensorId, std::shared_ptr<Node>> copies_by_reader_;
};

}  // namespace

void equalize(Graph& graph, std::span<const Survey> surveys, const Settings& settings) {
  Equalizer(graph, surveys, settings).run();
}

}  // namespace tegula::quantize
