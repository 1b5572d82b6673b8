#pragma once

#include "import/onnx/ops/table.h"
#include "import/source_model.h"

namespace tegula::onnx {

std::shared_ptr<const SourceModel> source_model(Model model, const Lowerings& table,
                                                const ImportOptions& options);

}  // namespace tegula::onnx
