#pragma once

#include <map>

#include "compiler/quantize/correlations.h"
#include "compiler/quantize/output_error.h"
#include "compiler/quantize/quantized_graph.h"
#include "compiler/quantize/tracer.h"

namespace tegula::quantize {

/// One error for each of a graph's outputs.
using AtOutputs = std::vector<double>;

/// Moves one bar through steps of work whose sizes are known only as each begins.
class Progress {
 public:
  explicit Progress(const Settings& settings) : report_(settings.on_progress) {}

  /// The next `count` ticks take the bar to that share of its length.
  void aim(double share, size_t count) {
    step_ = std::max(share - done_, 0.0) / static_cast<double>(count);
  }
  void tick() { report_(std::llround(kLength * (done_ += step_)), kLength); }
  double done() const { return done_; }

 private:
  static constexpr int64_t kLength = 1000;
  const std::function<void(int64_t, int64_t)>& report_;
  double done_ = 0;
  double step_ = 0;
};

/// Of each float tensor, from some of the samples.
Result<std::vector<Survey>> survey(const Graph& graph, std::span<const Sample> samples,
                                   const Settings& settings, Progress& progress);

/// The largest error of a product's result or an output in `changed`, beside `graph`, on a few
/// samples. Both are float graphs, in which those tensors have the same ids.
Result<double> error_of_rewrite(const Graph& graph, const Graph& changed,
                                std::span<const Sample> samples, const Settings& settings);

/// Runs a float graph and its quantized forms on the samples. All of them must outlive it. Each
/// `until` is where the step takes the progress bar.
class Calibration {
 public:
  Calibration(const Graph& graph, std::span<const Sample> samples, const Settings& settings,
              Progress& progress);

  /// Must come first. It gives the correlations of each float convolution.
  Result<AllCorrelations> observe(double until);
  /// By tensor, for constants too.
  std::span<const Statistics> statistics() const { return statistics_; }

  Result<AtOutputs> errors_of(const QuantizedGraph& quantized, double until);

  /// The errors of the float model with just one tensor rounded to those steps, for each in turn.
  /// `errors_of` must have been called.
  Result<std::vector<AtOutputs>> errors_from(
      const std::vector<std::pair<TensorId, Tensor>>& roundings, double until);

  /// By layer. One with nothing to compare has none.
  Result<std::vector<std::optional<LayerError>>> layer_errors(const QuantizedGraph& quantized,
                                                              double until);

 private:
  Status for_samples(size_t count, Tracer& tracer,
                     const std::function<Status(size_t, const Sample&)>& work);
  Status keep_truths(const QuantizedGraph& quantized);
  AtOutputs at_outputs(const std::map<TensorId, Difference>& differences) const;

  const Graph& graph_;
  std::span<const Sample> samples_;
  Progress& progress_;
  Workers workers_;
  Tracer truth_;
  size_t compared_;
  std::vector<Statistics> statistics_;
  std::vector<std::vector<TensorId>> judged_;                   // By output.
  std::vector<std::map<TensorId, std::vector<float>>> truths_;  // Of those, by compared sample.
};

}  // namespace tegula::quantize
