#include "compiler/quantize/calibration.h"

#include <set>

#include "base/elements.h"
#include "compiler/quantize/choices.h"
#include "graph/validate.h"

namespace tegula::quantize {
namespace {

// So many samples of the graph take about that much work, within those limits.
size_t samples_for(const Graph& graph, double work, size_t fewest, size_t most) {
  constexpr double kWorkPerElement = 16;
  double each = 1;
  for (const uint64_t macs : macs_by_layer(graph)) each += static_cast<double>(macs);
  for (const Node& node : graph.nodes)
    each += kWorkPerElement * static_cast<double>(graph.output(node).elements());
  return static_cast<size_t>(std::clamp(work / each, static_cast<double>(std::min(fewest, most)),
                                        static_cast<double>(most)));
}

// Errors settle long before ranges do.
size_t compared_samples(const Graph& graph, size_t all) {
  return samples_for(graph, 1.5e11, 8, std::min<size_t>(all, 64));
}

std::vector<TensorId> computed_floats(const Graph& graph) {
  std::vector<TensorId> ids = graph.inputs;
  for (const State& state : graph.states) ids.push_back(state.current);
  for (const Node& node : graph.nodes)
    ids.insert(ids.end(), node.outputs.begin(), node.outputs.end());
  std::erase_if(ids, [&](TensorId id) { return graph.tensors[id].type != DType::kFloat32; });
  return ids;
}

// For each tensor that the quantized graph computes, the float graph's that it stands for.
std::vector<std::optional<TensorId>> originals_of(const Graph& source,
                                                  const QuantizedGraph& quantized) {
  std::vector<std::optional<TensorId>> originals(quantized.graph.tensors.size());
  for (const Node& node : source.nodes) {
    if (source.output(node).type == DType::kFloat32)
      originals[quantized.counterparts[node.outputs[0]]] = node.outputs[0];
  }
  return originals;
}

void add_differences(Difference& difference, const Tensor& tensor, const uint8_t* values,
                     std::span<const float> wanted) {
  with_element_type(tensor.type, [&]<typename T>(T /*zero*/) {
    Difference sums = difference;
    const auto* own = reinterpret_cast<const T*>(values);
    for (size_t i = 0; i < wanted.size(); ++i)
      sums.add(std::is_same_v<T, float> ? static_cast<float>(own[i])
                                        : real_of(static_cast<int32_t>(own[i]), tensor),
               wanted[i]);
    difference = sums;
  });
}

void overwrite(const Tensor& tensor, uint8_t* values, std::span<const float> reals) {
  with_element_type(tensor.type, [&]<typename T>(T /*zero*/) {
    std::ranges::transform(reals, reinterpret_cast<T*>(values), [&](float x) {
      return std::is_same_v<T, float> ? static_cast<T>(x) : static_cast<T>(steps_of(x, tensor));
    });
  });
}

}  // namespace

Result<std::vector<Survey>> survey(const Graph& graph, std::span<const Sample> samples,
                                   const Settings& settings, Progress& progress) {
  const Workers workers(settings.threads);
  Tracer tracer(graph, workers, Tracer::Keeping::kWhatIsStillNeeded);
  std::vector<Survey> surveys(graph.tensors.size());
  const auto add = [&](TensorId id) {
    if (graph.tensors[id].type == DType::kFloat32)
      surveys[id].add(tracer.floats(id), graph.tensors[id].channels());
  };
  const size_t count = samples_for(graph, 4e11, 16, std::min<size_t>(samples.size(), 256));
  progress.aim(0.1, count);
  for (size_t i = 0; i < count; ++i, progress.tick()) {
    TG_TRY(tracer.run(samples[i * samples.size() / count],
                      [&](const Node& node, uint8_t* /*result*/) { add(node.outputs[0]); }));
    std::ranges::for_each(graph.inputs, add);
  }
  return surveys;
}

Result<double> error_of_rewrite(const Graph& graph, const Graph& changed,
                                std::span<const Sample> samples, const Settings& settings) {
  const Workers workers(settings.threads);
  Tracer before(graph, workers, Tracer::Keeping::kEveryTensor);
  Tracer after(changed, workers, Tracer::Keeping::kWhatIsStillNeeded);
  std::map<TensorId, Difference> differences;
  const size_t count = samples_for(graph, 5e10, 2, std::min<size_t>(samples.size(), 32));
  for (size_t i = 0; i < count; ++i) {
    const Sample& sample = samples[i * samples.size() / count];
    TG_TRY(before.run(sample));
    TG_TRY(after.run(sample, [&](const Node& node, const uint8_t* values) {
      const TensorId id = node.outputs[0];
      if (changed.tensors[id].type == DType::kFloat32 &&
          (is_float_product(changed, node) || std::ranges::count(graph.outputs, id) > 0))
        add_differences(differences[id], changed.tensors[id], values, before.floats(id));
    }));
  }
  double worst = 0;
  for (const auto& [id, difference] : differences) worst = std::max(worst, difference.relative());
  return worst;
}

Calibration::Calibration(const Graph& graph, std::span<const Sample> samples,
                         const Settings& settings, Progress& progress)
    : graph_(graph),
      samples_(samples),
      progress_(progress),
      workers_(settings.threads),
      truth_(graph, workers_, Tracer::Keeping::kEveryTensor),
      compared_(compared_samples(graph, samples.size())),
      statistics_(graph.tensors.size()) {}

// The samples are evenly spread, and a model with state gets them as one stream from its start.
Status Calibration::for_samples(size_t count, Tracer& tracer,
                                const std::function<Status(size_t, const Sample&)>& work) {
  tracer.reset_states();
  for (size_t i = 0; i < count; ++i) TG_TRY(work(i, samples_[i * samples_.size() / count]));
  return {};
}

Result<AllCorrelations> Calibration::observe(double until) {
  constexpr int64_t kPixelsForCorrelations = 4096;
  AllCorrelations correlations;
  std::map<std::tuple<TensorId, Shape, Shape>, std::shared_ptr<Correlations>> by_weights;
  std::set<TensorId> constants;
  for (const Node& node : graph_.nodes) {
    if (std::holds_alternative<Convolution>(node.op) &&
        graph_.input(node).type == DType::kFloat32) {
      auto& shared =
          by_weights[{node.inputs[1], graph_.input(node).shape, graph_.output(node).shape}];
      if (!shared) shared = std::make_shared<Correlations>(graph_, node);
      correlations[node.outputs[0]] = shared;
    }
    for (const TensorId id : node.inputs) {
      const Tensor& input = graph_.tensors[id];
      if (input.is_constant() && input.type == DType::kFloat32 && constants.insert(id).second)
        statistics_[id].add_range(input.data.decoded().as<float>());
    }
  }
  const std::vector<TensorId> watched = computed_floats(graph_);
  progress_.aim(until, samples_.size());
  const Status all =
      for_samples(samples_.size(), truth_, [&](size_t /*index*/, const Sample& sample) -> Status {
        TG_TRY(truth_.run(sample));
        for (const TensorId id : watched) statistics_[id].add(truth_.floats(id));
        for (const Node& node : graph_.nodes) {
          if (const auto own = correlations.find(node.outputs[0]); own != correlations.end())
            own->second->add(truth_.floats(node.inputs[0]),
                             divide_up(kPixelsForCorrelations, std::ssize(samples_)));
        }
        progress_.tick();
        return {};
      });
  TG_TRY(all);
  return correlations;
}

// Every graph of a search holds the tensors that the first holds, so the float model runs once.
Status Calibration::keep_truths(const QuantizedGraph& quantized) {
  constexpr int64_t kMostBytes = 256 << 20;
  const auto originals = originals_of(graph_, quantized);
  std::vector<bool> is_held(graph_.tensors.size());
  for (const Node& node : quantized.graph.nodes) {
    if (const std::optional<TensorId> original = originals[node.outputs[0]])
      is_held[*original] = true;
  }
  const OutputJudge judge(graph_, statistics_);
  int64_t bytes = 1;
  for (const TensorId output : graph_.outputs) {
    for (const TensorId id : judged_.emplace_back(judge.judged_for(output, is_held)))
      bytes += graph_.tensors[id].bytes();
  }
  compared_ = std::clamp<size_t>(kMostBytes / bytes, 1, compared_);
  return for_samples(compared_, truth_, [&](size_t /*index*/, const Sample& sample) -> Status {
    TG_TRY(truth_.run(sample));
    auto& kept = truths_.emplace_back();
    for (const std::vector<TensorId>& ids : judged_) {
      for (const TensorId id : ids)
        kept[id].assign(truth_.floats(id).begin(), truth_.floats(id).end());
    }
    return {};
  });
}

AtOutputs Calibration::at_outputs(const std::map<TensorId, Difference>& differences) const {
  AtOutputs errors;
  for (const std::vector<TensorId>& ids : judged_) {
    double& worst = errors.emplace_back();
    for (const TensorId id : ids)
      worst =
          std::max(worst, differences.contains(id) ? differences.at(id).relative_to_spread() : 0);
  }
  return errors;
}

Result<AtOutputs> Calibration::errors_of(const QuantizedGraph& quantized, double until) {
  TG_TRY(validate(quantized.graph));
  if (truths_.empty()) TG_TRY(keep_truths(quantized));
  const auto originals = originals_of(graph_, quantized);
  Tracer tracer(quantized.graph, workers_, Tracer::Keeping::kWhatIsStillNeeded);
  std::map<TensorId, Difference> differences;
  progress_.aim(until, compared_);
  const Status all = for_samples(compared_, tracer, [&](size_t i, const Sample& sample) {
    progress_.tick();
    return tracer.run(sample, [&](const Node& node, const uint8_t* values) {
      const std::optional<TensorId> original = originals[node.outputs[0]];
      if (original && truths_[i].contains(*original))
        add_differences(differences[*original], quantized.graph.output(node), values,
                        truths_[i][*original]);
    });
  });
  TG_TRY(all);
  return at_outputs(differences);
}

Result<std::vector<AtOutputs>> Calibration::errors_from(
    const std::vector<std::pair<TensorId, Tensor>>& roundings, double until) {
  const size_t count = samples_for(graph_, 1e12 / static_cast<double>(roundings.size() + 1), 1,
                                   std::min<size_t>(compared_, 16));
  std::vector<std::map<TensorId, Difference>> differences(roundings.size());
  progress_.aim(until, std::max<size_t>(count * roundings.size(), 1));
  const Status all =
      for_samples(count, truth_, [&](size_t /*index*/, const Sample& sample) -> Status {
        TG_TRY(truth_.run(sample));
        for (size_t i = 0; i < roundings.size(); ++i, progress_.tick()) {
          const auto& [changed, steps] = roundings[i];
          std::vector<float> rounded;
          for (const float value : truth_.floats(changed))
            rounded.push_back(real_of(steps_of(value, steps), steps));
          const Status ran =
              truth_.run_changed(changed, rounded, [&](const Node& node, const uint8_t* values) {
                const TensorId id = node.outputs[0];
                if (truths_[0].contains(id))
                  add_differences(differences[i][id], graph_.tensors[id], values,
                                  truth_.floats(id));
              });
          if (ran) continue;
          // Rounding can put a computed index out of range.
          for (const auto& judged : truths_[0]) differences[i][judged.first].add(NAN, 0);
        }
        return {};
      });
  TG_TRY(all);
  std::vector<AtOutputs> errors;
  for (const auto& own : differences) errors.push_back(at_outputs(own));
  return errors;
}

Result<std::vector<std::optional<LayerError>>> Calibration::layer_errors(
    const QuantizedGraph& quantized, double until) {
  const auto originals = originals_of(graph_, quantized);
  std::vector<LayerId> made_in(graph_.tensors.size());
  std::vector<bool> leaves_layer(graph_.tensors.size());
  std::vector<std::optional<TensorId>> results(graph_.layers.size());
  for (const Node& node : graph_.nodes) {
    for (const TensorId id : node.outputs) made_in[id] = node.layer;
    for (const TensorId id : node.inputs)
      leaves_layer[id] = leaves_layer[id] || made_in[id] != node.layer;
  }
  for (const Node& node : quantized.graph.nodes) {
    if (const std::optional<TensorId> original = originals[node.outputs[0]])
      results[made_in[*original]] = original;
  }
  // With its own error, what leaves a layer is replaced by the float model's values.
  std::array<std::vector<Difference>, 2> total_and_own = {std::vector<Difference>(results.size()),
                                                          std::vector<Difference>(results.size())};
  std::array tracers = {Tracer(quantized.graph, workers_, Tracer::Keeping::kWhatIsStillNeeded),
                        Tracer(quantized.graph, workers_, Tracer::Keeping::kWhatIsStillNeeded)};
  progress_.aim(until, compared_);
  const Status all =
      for_samples(compared_, truth_, [&](size_t /*index*/, const Sample& sample) -> Status {
        TG_TRY(truth_.run(sample));
        for (const size_t is_own : {0, 1}) {
          TG_TRY(tracers[is_own].run(sample, [&](const Node& node, uint8_t* values) {
            const std::optional<TensorId> original = originals[node.outputs[0]];
            if (!original) return;
            const Tensor& tensor = quantized.graph.output(node);
            const LayerId layer = made_in[*original];
            if (results[layer] == original)
              add_differences(total_and_own[is_own][layer], tensor, values,
                              truth_.floats(*original));
            if (is_own == 1 && leaves_layer[*original])
              overwrite(tensor, values, truth_.floats(*original));
          }));
        }
        progress_.tick();
        return {};
      });
  TG_TRY(all);
  std::vector<std::optional<LayerError>> rows(results.size());
  for (size_t i = 0; i < rows.size(); ++i) {
    const auto& [total, own] = total_and_own;
    if (total[i].has_values())
      rows[i] = {graph_.layers[i], quantized.remarks[i].type, quantized.remarks[i].reason,
                 own[i].relative(), total[i].relative()};
  }
  return rows;
}

}  // namespace tegula::quantize
