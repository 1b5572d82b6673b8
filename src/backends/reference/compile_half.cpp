#include "backends/backend_compiler.h"
#include "backends/reference/reference.h"

namespace tegula::reference {

const BackendCompiler& compile_half() {
  static constexpr DefaultCompiler<run_half> kHalf;
  return kHalf;
}

}  // namespace tegula::reference
