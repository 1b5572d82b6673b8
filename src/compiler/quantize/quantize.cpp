#include "compiler/quantize/quantize.h"

#include "compiler/passes.h"
#include "compiler/quantize/rewrite.h"
#include "compiler/quantize/tracer.h"
#include "embedded/rounding.h"
#include "graph/validate.h"

namespace tegula::quantize {
namespace {

// Errors settle long before ranges do.
constexpr size_t kMostSamplesCompared = 64;

struct Difference {
  double squared_error = 0;
  double squared_value = 0;

  double relative() const {
    return squared_error > 0 ? std::sqrt(squared_error / std::max(squared_value, 1e-30)) : 0;
  }
};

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
      made_in[node.outputs[0]] = node.layer;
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
        const double error =
            (is_float ? reals[i] : tg_dequantize(steps[i], tensor.scale, tensor.zero_point)) -
            wanted[i];
        if (!std::isfinite(error)) continue;
        sums.squared_error += error * error;
        sums.squared_value += double{wanted[i]} * wanted[i];
      }
      differences_[*original] = sums;
      if (!is_replaced_[*original]) return;
      if (is_float) std::ranges::copy(wanted, reals.begin());
      if (!is_float)
        std::ranges::transform(wanted, steps.begin(), [&](float x) { return steps_of(x, tensor); });
    });
  }

  const Difference& of(TensorId original) const { return differences_[original]; }

  double at_outputs() const {
    double sum = 0;
    for (const TensorId id : graph_.outputs) sum += of(id).relative();
    return sum;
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
    for (const Node& node : graph_.nodes) watched.push_back(node.outputs[0]);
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
    if (total.of(id).squared_value == 0) continue;
    rows[node.layer] = {graph.layers[node.layer], int8.counterparts[id] != id,
                        own.of(id).relative(), total.of(id).relative()};
  }
  std::vector<LayerError> errors;
  for (std::optional<LayerError>& row : rows) {
    if (row) errors.push_back(std::move(*row));
  }
  return errors;
}

Result<Graph> calibrated(const Graph& graph, std::span<const Sample> samples,
                         const Settings& settings, std::vector<LayerError>& errors) {
  Calibration calibration(graph, samples, settings);
  TG_ASSIGN(const std::vector<Statistics> statistics, calibration.statistics());
  const Plan plan = plan_for(graph, statistics, Clipping::kNone);
  // Cutting off rare values helps most models and harms some, so the outputs decide.
  std::array candidates = {
      rewrite(graph, plan, statistics),
      rewrite(graph, plan_for(graph, statistics, Clipping::kLeastSquares), statistics)};
  for (const Int8Graph& candidate : candidates) TG_TRY(validate(candidate.graph));
  Comparison whole = calibration.comparison(candidates[0]);
  Comparison clipped = calibration.comparison(candidates[1]);
  TG_TRY(calibration.compare({&whole, &clipped}));
  const size_t best = clipped.at_outputs() < whole.at_outputs() ? 1 : 0;
  Comparison own = calibration.comparison(candidates[best], true);
  TG_TRY(calibration.compare({&own}));
  errors = by_layer(graph, candidates[best], own, best == 0 ? whole : clipped);
  return std::move(candidates[best].graph);
}

}  // namespace

Result<std::vector<LayerError>> to_int8(Graph& graph, std::span<const Sample> samples,
                                        const Settings& settings) {
  if (std::ranges::none_of(graph.nodes, [&](const Node& node) {
        return (std::holds_alternative<Convolution>(node.op) ||
                std::holds_alternative<MatMul>(node.op)) &&
               graph.input(node).type == DType::kFloat32;
      })) {
    return fail(Cause::kBadArgument,
                "it has no float convolution or matrix product to quantize; if it is quantized "
                "already, leave out --quantize");
  }
  fold_into_producers(graph, LoneScales::kMakeConvolutions);
  fuse_padding(graph);
  prune_tensors(graph);
  std::vector<LayerError> errors;
  TG_ASSIGN(graph, calibrated(graph, samples, settings, errors));
  return errors;
}

}  // namespace tegula::quantize
