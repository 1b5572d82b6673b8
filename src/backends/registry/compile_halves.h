#pragma once

#include "backends/backend_compiler.h"

namespace tegula {

const BackendCompiler& compiler_of(const Backend* backend);

}  // namespace tegula
