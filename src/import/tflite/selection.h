#pragma once

#include "import/tflite/model_file.h"

namespace tegula::tflite {

/// The part of the first subgraph that is to be imported.
struct Selection {
  std::vector<int32_t> inputs;
  std::vector<const file::Operator*> operators;
  std::vector<int32_t> outputs;
};

/// All of it, or what the named tensors need. One refusal lists every operator in it, or in a
/// subgraph that it calls, that is not supported.
Selection select_operators(const ModelFile& model, const std::vector<std::string>& outputs);

}  // namespace tegula::tflite
