#pragma once

#include "base/result.h"

namespace tegula {

/// The runtimes that read TFLite files round a few operators differently.
enum class Numerics : uint8_t {
  kTflite,  ///< TensorFlow Lite 2.19's reference kernels.
  kTflm,    ///< TFLite Micro's portable kernels.
  kLitert,  ///< LiteRT's reference kernels.
};

std::string_view name_of(Numerics numerics);
Result<Numerics> numerics_named(std::string_view name);

}  // namespace tegula
