#pragma once

#include <set>

#include "import/tflite/model_file.h"

namespace tegula::tflite {

/// The part of the first subgraph that is to be imported.
struct Selection {
  std::vector<int32_t> inputs;
  std::vector<const file::Operator*> operators;
  std::vector<int32_t> outputs;
  /// What is not supported in those operators, or in the subgraphs that they call.
  std::map<const file::Operator*, std::set<std::string>> unsupported;
};

std::vector<const file::Operator*> operators_of(const file::Subgraph& graph);
/// The layer that the operator at that position of a graph becomes.
Layer layer_of(const ModelFile& model, const file::Subgraph& graph, const file::Operator& op,
               size_t position);

/// All of it, or what the named tensors need.
Selection select_operators(const ModelFile& model, const std::vector<std::string>& outputs);

}  // namespace tegula::tflite
