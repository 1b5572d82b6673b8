#pragma once

#include <functional>

#include "package/package.h"

// Running a model so that every layer's output can be read afterwards.
namespace tegula::verify {

/// One output of a layer, as the source framework has it, with its values as data.
struct LayerValue {
  LayerId layer = 0;
  std::string op;
  Tensor tensor;
  const Backend* backend = nullptr;  ///< Null for a value from a file.
  std::optional<size_t> output;      ///< Its place among the model's outputs.
  std::string problem;               ///< For a file: why it cannot be that tensor.
};

/// In the order of the layers.
using Capture = std::vector<LayerValue>;

const LayerValue* find_value(const Capture& capture, LayerId layer, std::string_view name);

/// What a model is given. With a batch, each input holds that many samples, or for a model
/// with state that many steps of one stream.
struct Feed {
  std::vector<Bytes> inputs;
  int64_t batch = 1;
  int threads = 1;
};

/// The model's outputs, from a fresh state, with the samples of a batch along their first axes.
Result<std::vector<Tensor>> run_package(Package package, const Feed& feed);

/// Decides the backends, the target and whatever else places a graph's layers.
using Compile = std::function<Result<Package>(Graph)>;

/// Each layer's output becomes an output of the model, so no backend can reuse its memory.
/// A layer whose output the graph does not hold has no value here.
Result<Capture> capture(Graph graph, const Compile& compile, const Feed& feed);

/// The same, but each layer reads its inputs from `given` wherever that has them.
Result<Capture> capture_alone(Graph graph, const Compile& compile, Feed feed, const Capture& given);

}  // namespace tegula::verify
