#include "compiler/quantize/quantize.h"

#include "compiler/passes.h"
#include "compiler/quantize/output_error.h"
#include "compiler/quantize/rewrite.h"
#include "compiler/quantize/tracer.h"
#include "embedded/rounding.h"
#include "graph/validate.h"

namespace tegula::quantize {
namespace {

// Errors settle long before ranges do.
constexpr size_t kMostSamplesCompared = 64;

// Runs an int8 graph after the float one, and adds up how far each tensor is from that one's.
class Comparison {
 public:
  /// With `isolates_layers`, what leaves a layer is replaced by the float model's values.
  Comparison(const Graph& source, const Int8Graph& int8, const Workers& workers,
             bool isolates_layers)
      : graph_(int8.graph),
        tracer_(graph_, workers),
        originals_(graph_.tensors.size()),
        differences_(source.tensors.size()),
        is_replaced_(source.tensors.size()) {
    std::vector<LayerId> made_in(source.tensors.size());
    for (const Node& node : source.nodes) {
      if (source.output(node).type == DType::kFloat32)
        originals_[int8.counterparts[node.outputs[0]]] = node.outputs[0];
      for (const TensorId id : node.outputs) made_in[id] = node.layer;
      for (const TensorId id : node.inputs)
        is_replaced_[id] = is_replaced_[id] || (isolates_layers && made_in[id] != node.layer);
    }
  }

  Status add(const Sample& sample, const Tracer& truth) {
    return tracer_.run(sample, [&](const Node& node) {
      const std::optional<TensorId> original = originals_[node.outputs[0]];
      if (!original) return;
      const std::span<const float> wanted = truth.values<float>(*original);
      const Tensor& tensor = graph_.output(node);
      const bool is_float = tensor.type == DType::kFloat32;
      const std::span reals = tracer_.values<float>(node.outputs[0]);
      const std::span steps = tracer_.values<int8_t>(node.outputs[0]);
      Difference sums = differences_[*original];
      for (size_t i = 0; i < wanted.size(); ++i) {
        sums.add(is_float ? reals[i] : tg_dequantize(steps[i], tensor.scale, tensor.zero_point),
                 wanted[i]);
      }
      differences_[*original] = sums;
      if (!is_replaced_[*original]) return;
      if (is_float) std::ranges::copy(wanted, reals.begin());
      if (!is_float)
        std::ranges::transform(wanted, steps.begin(), [&](float x) { return steps_of(x, tensor); });
    });
  }

  const Difference& of(TensorId original) const { return differences_[original]; }

  std::vector<OutputError> at_outputs(const Graph& source, const OutputJudge& judge) const {
    std::vector<OutputError> errors;
    for (const TensorId output : source.outputs) {
      errors.push_back({source.tensors[output].name, judge.error_of(output, differences_)});
    }
    return errors;
  }

 private:
  const Graph& graph_;
  Tracer tracer_;
  std::vector<std::optional<TensorId>> originals_;
  std::vector<Difference> differences_;
  std::vector<bool> is_replaced_;
};

class Calibration {
 public:
  Calibration(const Graph& graph, std::span<const Sample> samples, const Settings& settings)
      : graph_(graph),
        samples_(samples),
        settings_(settings),
        workers_(settings.threads),
        truth_(graph, workers_),
        compared_(std::min(samples.size(), kMostSamplesCompared)) {}

  Result<std::vector<Statistics>> statistics() {
    std::vector<TensorId> watched = graph_.inputs;
    for (const State& state : graph_.states) watched.push_back(state.current);
    for (const Node& node : graph_.nodes)
      watched.insert(watched.end(), node.outputs.begin(), node.outputs.end());
    std::erase_if(watched, [&](TensorId id) { return graph_.tensors[id].type != DType::kFloat32; });
    std::vector<Statistics> all(graph_.tensors.size());
    for (const bool is_first : {true, false}) {
      TG_TRY(for_samples(samples_.size(), [&](const Sample& /*sample*/) {
        for (const TensorId id : watched) {
          const std::span values = truth_.values<float>(id);
          is_first ? all[id].add_first(values, graph_.tensors[id].channels())
                   : all[id].add_again(values);
        }
        return Status();
      }));
    }
    return all;
  }

  Status compare(std::initializer_list<Comparison*> comparisons) {
    return for_samples(compared_, [&](const Sample& sample) -> Status {
      for (Comparison* comparison : comparisons) TG_TRY(comparison->add(sample, truth_));
      return {};
    });
  }

  Comparison comparison(const Int8Graph& int8, bool isolates_layers = false) const {
    return {graph_, int8, workers_, isolates_layers};
  }

 private:
  // After the float model has run on each of that many, evenly spread.
  Status for_samples(size_t count, const std::function<Status(const Sample&)>& work) {
    for (size_t i = 0; i < count; ++i) {
      const Sample& sample = samples_[i * samples_.size() / count];
      TG_TRY(truth_.run(sample));
      TG_TRY(work(sample));
      settings_.on_progress(++done_, static_cast<int64_t>(2 * (samples_.size() + compared_)));
    }
    return {};
  }

  const Graph& graph_;
  std::span<const Sample> samples_;
  const Settings& settings_;
  Workers workers_;
  Tracer truth_;
  size_t compared_;
  int64_t done_ = 0;
};

std::vector<LayerError> by_layer(const Graph& graph, const Int8Graph& int8, const Comparison& own,
                                 const Comparison& total) {
  std::vector<std::optional<LayerError>> rows(graph.layers.size());
  for (const Node& node : graph.nodes) {
    const TensorId id = node.outputs[0];
    if (!total.of(id).has_values()) continue;
    rows[node.layer] = {graph.layers[node.layer], int8.counterparts[id] != id,
                        own.of(id).relative(), total.of(id).relative()};
  }
  std::vector<LayerError> errors;
  for (std::optional<LayerError>& row : rows) {
    if (row) errors.push_back(std::move(*row));
  }
  return errors;
}

// Lower is better. Staying within the usual limit counts first.
std::pair<bool, double> rank_of(std::span<const OutputError> outputs) {
  std::pair rank{false, 0.0};
  for (const OutputError& output : outputs) {
    rank = {rank.first || output.error > kUsualErrorLimit, rank.second + output.error};
  }
  return rank;
}

bool are_all_zero(std::span<const Sample> samples) {
  const auto is_zero = [](const Bytes& bytes) {
    return std::ranges::count(bytes.span(), 0) == std::ssize(bytes);
  };
  return std::ranges::all_of(
      samples, [&](const Sample& sample) { return std::ranges::all_of(sample, is_zero); });
}

Result<Graph> calibrated(const Graph& graph, std::span<const Sample> samples,
                         const Settings& settings, Errors& errors) {
  Calibration calibration(graph, samples, settings);
  TG_ASSIGN(const std::vector<Statistics> statistics, calibration.statistics());
  const Choices choices = choices_for(graph, statistics, Clipping::kNone);
  // Cutting off rare values helps most models and harms some, so the outputs decide.
  std::array candidates = {
      rewrite(graph, choices, statistics),
      rewrite(graph, choices_for(graph, statistics, Clipping::kLeastSquares), statistics)};
  for (const Int8Graph& candidate : candidates) TG_TRY(validate(candidate.graph));
  Comparison whole = calibration.comparison(candidates[0]);
  Comparison clipped = calibration.comparison(candidates[1]);
  TG_TRY(calibration.compare({&whole, &clipped}));
  const OutputJudge judge(graph, statistics);
  const size_t best =
      rank_of(clipped.at_outputs(graph, judge)) < rank_of(whole.at_outputs(graph, judge)) ? 1 : 0;
  Comparison own = calibration.comparison(candidates[best], true);
  TG_TRY(calibration.compare({&own}));
  const Comparison& total = best == 0 ? whole : clipped;
  errors = {by_layer(graph, candidates[best], own, total), total.at_outputs(graph, judge)};
  return std::move(candidates[best].graph);
}

}  // namespace

Result<Errors> to_int8(Graph& graph, std::span<const Sample> samples, const Settings& settings) {
  if (std::ranges::none_of(graph.nodes, [&](const Node& node) {
        return (std::holds_alternative<Convolution>(node.op) ||
                std::holds_alternative<MatMul>(node.op)) &&
               graph.input(node).type == DType::kFloat32;
      })) {
    return fail(Cause::kBadArgument,
                "it has no float convolution or matrix product to quantize; if it is quantized "
                "already, leave out " TG_OPTION("quantize"));
  }
  if (are_all_zero(samples)) {
    return fail(Cause::kBadArgument,
                "the samples hold only zeros, which show no range; calibrate with real inputs");
  }
  graph.composites.clear();  // They are operations in float.
  fold_into_producers(graph, Folding::kForQuantizing);
  fuse_padding(graph);
  prune_tensors(graph);
  Errors errors;
  TG_ASSIGN(graph, calibrated(graph, samples, settings, errors));
  return errors;
}

}  // namespace tegula::quantize
