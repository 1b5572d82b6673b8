#pragma once

#include <map>

#include "tflite_generated.h"

namespace tegula::tflite {

/// One of a model's entry points. A model with no signature has a nameless one, its first subgraph.
struct Signature {
  /// By tensor. One that is listed twice has two names.
  using Names = std::multimap<int32_t, std::string>;

  std::string key;
  int64_t subgraph = 0;
  Names inputs;
  Names outputs;
  std::vector<std::string> all_keys;  ///< Of the model's signatures.
};

/// Empty for a tensor that has none.
std::string first_name(const Signature::Names& names, int32_t tensor);

/// With nothing `asked`: the only one, or else serving_default. The refusal lists them.
Signature choose_signature(const file::Model& model, const std::string& asked);

}  // namespace tegula::tflite
