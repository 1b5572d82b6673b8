#pragma once

#include "import/source_model.h"

namespace tegula::onnx {

bool is_onnx(ByteSpan file);

/// Inputs and outputs keep their layout; inside, maps are NHWC.
OpenedSource open(const Bytes& file, const ImportOptions& options);

}  // namespace tegula::onnx
