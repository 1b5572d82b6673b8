#pragma once

#include "import/source_model.h"

namespace tegula::openvino {

/// What the weights of a model that has no path are called.
inline constexpr std::string_view kWeightsInMemory = "model.bin";

bool is_ir(ByteSpan file);

/// `file` is the XML. The weights are in the file beside it whose name ends in `.bin`.
OpenedSource open(const Bytes& file, const ImportOptions& options);

}  // namespace tegula::openvino
