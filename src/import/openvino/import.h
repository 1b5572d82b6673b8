#pragma once

#include "import/options.h"

namespace tegula::openvino {

bool is_ir(ByteSpan file);

/// `file` is the XML. The weights are in the file beside it whose name ends in `.bin`.
Result<Graph> import(const Bytes& file, const ImportOptions& options);

}  // namespace tegula::openvino
