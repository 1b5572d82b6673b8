#pragma once

#include <functional>

#include "graph/graph.h"

namespace tegula::quantize {

/// The bytes of each of a graph's inputs.
using Sample = std::vector<Bytes>;

/// Each is the root of the squared differences from the float model over its squared values.
struct LayerError {
  Layer layer;
  bool is_quantized = false;
  double own = 0;    ///< Given the float model's inputs to that layer.
  double total = 0;  ///< With all that earlier layers have added.
};

/// As `OutputJudge` gives it.
struct OutputError {
  std::string name;
  double error = 0;
};

/// Past this at any output, a model is taken to be ruined. docs/quantization.md has the evidence.
inline constexpr double kUsualErrorLimit = 0.3;

struct Errors {
  std::vector<LayerError> layers;
  std::vector<OutputError> outputs;
};

struct Settings {
  int threads = 1;
  std::function<void(int64_t done, int64_t all)> on_progress = [](int64_t, int64_t) {};
};

/// Makes the float layers int8 that gain from it, with a scale for each channel of the weights.
/// Inputs, outputs and states stay float.
Result<Errors> to_int8(Graph& graph, std::span<const Sample> samples,
                       const Settings& settings = {});

}  // namespace tegula::quantize
