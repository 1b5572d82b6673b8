#pragma once

#include "import/onnx/model.h"

namespace tegula::onnx {

/// Constants stay in `file`, or in the files beside `path`.
Model read_model(const Bytes& file, const std::string& path);

}  // namespace tegula::onnx
