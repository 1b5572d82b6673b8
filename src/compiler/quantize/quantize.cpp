#include "compiler/quantize/quantize.h"

#include "compiler/passes.h"
#include "compiler/quantize/choices.h"
#include "compiler/quantize/equalize.h"
#include "compiler/quantize/only_weights.h"
#include "compiler/quantize/search.h"
#include "export/simplify.h"
#include "import/refusal.h"

namespace tegula::quantize {
namespace {

bool are_all_zero(std::span<const Sample> samples) {
  const auto is_zero = [](const Bytes& bytes) {
    return std::ranges::count(bytes.span(), 0) == std::ssize(bytes);
  };
  return std::ranges::all_of(
      samples, [&](const Sample& sample) { return std::ranges::all_of(sample, is_zero); });
}

// Changes the float graph into one with the same results that loses less in integers.
Result<Forced> prepare_for_integers(Graph& graph, std::span<const Sample> samples,
                                    const Settings& settings, Progress& progress) {
  graph.composites.clear();  // They are operations in float.
  exporting::find_written_out_functions(graph);
  cancel_transpositions(graph);
  fold_into_producers(graph, Folding::kForQuantizing);
  make_scalings_convolutions(graph, settings);
  fold_into_producers(graph, Folding::kForQuantizing);
  fuse_gates(graph);
  fuse_padding(graph);
  prune_tensors(graph);
  TG_ASSIGN(const std::vector<Survey> surveys, survey(graph, samples, settings, progress));
  Forced forced;
  // All later errors are measured from the rewritten graph, so a rewrite that strays is undone.
  constexpr double kMostRewriteError = 0.01;
  for (const auto rewrite : {stabilize_normalizations, soften_masks}) {
    Graph changed = graph;
    Forced more = forced;
    rewrite(changed, surveys, settings, more);
    if (changed.tensors.size() > graph.tensors.size()) {
      TG_ASSIGN(const double error, error_of_rewrite(graph, changed, samples, settings));
      if (error > kMostRewriteError) continue;
    }
    graph = std::move(changed);
    forced = std::move(more);
  }
  equalize(graph, surveys, settings);
  return forced;
}

Result<Measured> measured_with_rounded_weights(const Graph& graph, Calibration& calibration,
                                               const Settings& settings) {
  TG_ASSIGN(const auto correlations, calibration.observe(0.6));
  Measured result{quantize_weights(graph, correlations, settings)};
  TG_ASSIGN(result.errors, calibration.errors_of(result.quantized, 0.8));
  return result;
}

Result<Graph> calibrated(Graph graph, std::span<const Sample> samples, const Settings& settings,
                         Errors& errors) {
  Progress progress(settings);
  Forced forced;
  if (needs_samples(settings.scheme)) {
    TG_ASSIGN(forced, prepare_for_integers(graph, samples, settings, progress));
  }
  Calibration calibration(graph, samples, settings, progress);
  TG_ASSIGN(Measured best, needs_samples(settings.scheme)
                               ? search_integers(graph, calibration, forced, settings, progress)
                               : measured_with_rounded_weights(graph, calibration, settings));
  TG_ASSIGN(auto rows, calibration.layer_errors(best.quantized, 1));
  for (std::optional<LayerError>& row : rows) {
    if (row) errors.layers.push_back(std::move(*row));
  }
  for (size_t i = 0; i < graph.outputs.size(); ++i)
    errors.outputs.push_back({graph.tensors[graph.outputs[i]].name, best.errors[i]});
  return std::move(best.quantized.graph);
}

Errors quantize_without_samples(Graph& graph, const Settings& settings) {
  WithRoundedWeights result = quantize_weights(graph, {}, settings);
  Errors errors;
  for (const Node& node : graph.nodes) {
    const LayerId layer = node.layer;
    if (!std::holds_alternative<Convolution>(node.op) && !is_embedding(graph, node)) continue;
    errors.layers.push_back({graph.layers[layer], result.remarks[layer].type,
                             result.remarks[layer].reason, result.weight_errors[layer]});
  }
  graph = std::move(result.graph);
  return errors;
}

}  // namespace

Result<Errors> quantize(Graph& graph, std::span<const Sample> samples, const Settings& settings) {
  if (std::ranges::none_of(graph.nodes,
                           [&](const Node& node) { return is_float_product(graph, node); })) {
    return fail(Cause::kBadArgument,
                "it has no float convolution or matrix product to quantize; if it is quantized "
                "already, leave out " TG_OPTION("quantize"));
  }
  if (samples.empty() && !needs_samples(settings.scheme))
    return quantize_without_samples(graph, settings);
  if (are_all_zero(samples))
    return fail(Cause::kBadArgument,
                "the samples hold only zeros, which show no range; calibrate with real inputs");
  Errors errors;
  TG_ASSIGN(Result<Graph> quantized, importing::catching([&] {
              return calibrated(std::move(graph), samples, settings, errors);
            }));
  TG_ASSIGN(graph, std::move(quantized));
  return errors;
}

}  // namespace tegula::quantize
