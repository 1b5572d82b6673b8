#pragma once

#include "import/onnx/ops/table.h"
#include "import/options.h"

namespace tegula::onnx {

Graph translate(const Model& model, const Lowerings& table, const ImportOptions& options);

}  // namespace tegula::onnx
