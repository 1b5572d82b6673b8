#pragma once

#include "graph/graph.h"

// A small model for each supported operator, so that what runs where can be found by trying.
namespace tegula::tflite {

enum class SampleTypes : uint8_t { kInt8, kUInt8, kInt16, kFloat32, kHybrid, kBool };

struct Sample {
  std::string op;
  std::string remark;  ///< Set for an operator that leaves no work to a backend. It has no model.
  /// In the order of `SampleTypes`; nothing where the importer refuses those types.
  std::array<std::optional<Graph>, 6> graphs;
};

std::vector<Sample> operator_samples();

}  // namespace tegula::tflite
