#pragma once

#include "export/tflite/model.h"

namespace tegula::exporting::lite {

/// The bytes of a .tflite file. The first subgraph is the model. If `described` is given, the file
/// has its signature and metadata, for the model's first inputs and outputs.
std::vector<uint8_t> write_file(std::span<Model> subgraphs, const Graph* described = nullptr);

}  // namespace tegula::exporting::lite
