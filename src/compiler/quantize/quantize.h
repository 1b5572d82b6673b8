#pragma once

#include <functional>

#include "graph/graph.h"

namespace tegula::quantize {

/// The bytes of each of a graph's inputs.
using Sample = std::vector<Bytes>;

enum class Scheme : uint8_t {
  kInt8,     ///< With 16 bits where the budget needs them.
  kInt16,    ///< Activations in 16 bits, and weights in 8.
  kDynamic,  ///< Weights in 8 bits. Each product quantizes its float input as it runs.
  kWeights8,
  kWeights4,
};

inline bool needs_samples(Scheme scheme) {
  return scheme == Scheme::kInt8 || scheme == Scheme::kInt16;
}

/// Each error is the root of the squared differences from the float model over its squared values.
struct LayerError {
  Layer layer;
  std::string type;
  std::string reason;  ///< Why it has that type.
  /// Given the float model's inputs to that layer. With no samples, it is that of its weights.
  double own = 0;
  std::optional<double> total;  ///< With all that earlier layers have added.
};

/// As `OutputJudge` gives it.
struct OutputError {
  std::string name;
  double error = 0;
};

/// Layers get 16 bits until every output is within the first. Past the second, a model is taken to
/// be ruined. docs/quantization.md has the evidence.
inline constexpr double kUsualErrorBudget = 0.07;
inline constexpr double kUsualErrorLimit = 0.3;

struct Errors {
  std::vector<LayerError> layers;
  std::vector<OutputError> outputs;  ///< None if there are no samples.
};

struct Settings {
  Scheme scheme = Scheme::kInt8;
  double budget = kUsualErrorBudget;
  double limit = kUsualErrorLimit;  ///< To meet it, some layers may stay float.
  std::vector<bool> stays_float;    ///< By layer, as the user asks. It may be empty.
  int threads = 1;
  std::function<void(int64_t done, int64_t all)> on_progress = [](int64_t, int64_t) {};

  bool keeps_float(const Node& node) const {
    return !stays_float.empty() && stays_float[node.layer];
  }
};

/// Quantizes the float layers that gain from it, with a scale for each channel of the weights.
/// Inputs, outputs and states stay float. It succeeds even if the errors are past the limit.
Result<Errors> quantize(Graph& graph, std::span<const Sample> samples,
                        const Settings& settings = {});

}  // namespace tegula::quantize
