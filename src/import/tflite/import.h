#pragma once

#include "import/options.h"

namespace tegula::tflite {

/// Whether it starts as a TFLite or a Circle file does.
bool is_tflite(ByteSpan file);

/// The graph shares its weights with `file`.
Result<Graph> import(const Bytes& file, const ImportOptions& options = {});

}  // namespace tegula::tflite
