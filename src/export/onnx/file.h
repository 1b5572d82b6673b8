#pragma once

#include "export/onnx/model.h"

namespace tegula::exporting::onnx {

/// The bytes of an .onnx file. `metadata` is as a graph has it.
std::vector<uint8_t> write_file(Model& model, std::span<const std::string> metadata);

}  // namespace tegula::exporting::onnx
