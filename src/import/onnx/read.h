#pragma once

#include "import/onnx/model.h"
#include "import/options.h"

namespace tegula::onnx {

/// Constants stay in `file`, or in the files beside it.
Model read_model(const Bytes& file, const ImportOptions& options);

}  // namespace tegula::onnx
