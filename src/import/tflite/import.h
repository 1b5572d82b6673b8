#pragma once

#include "import/source_model.h"

namespace tegula::tflite {

/// Whether it starts as a TFLite or a Circle file does.
bool is_tflite(ByteSpan file);

/// Its graphs share their weights with `file`.
OpenedSource open(const Bytes& file, const ImportOptions& options);
/// The same, and one graph of it.
Result<Graph> import(const Bytes& file, const ImportOptions& options = {});

}  // namespace tegula::tflite
