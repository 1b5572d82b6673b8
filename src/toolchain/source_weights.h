#pragma once

#include "toolchain/quantizing.h"

namespace tegula::toolchain {

/// As `with_model_read`. If the options ask for w4 or w8 of an ONNX transformer whose sizes are
/// free, and for the host, its source is replaced by a quantized one and they no longer ask. The
/// errors go to `errors`, or else to the listener.
Result<Options> with_source_quantized(const Options& given, LayerErrors* errors = nullptr);

}  // namespace tegula::toolchain
