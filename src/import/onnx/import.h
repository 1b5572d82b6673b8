#pragma once

#include "import/options.h"

namespace tegula::onnx {

bool is_onnx(ByteSpan file);

/// Inputs and outputs keep their layout; inside, maps are NHWC.
Result<Graph> import(const Bytes& file, const ImportOptions& options);

}  // namespace tegula::onnx
