#include "backends/backend_compiler.h"
#include "backends/cpu/cpu.h"

namespace tegula::cpu {

const BackendCompiler& compile_half() {
  static constexpr DefaultCompiler<run_half> kHalf;
  return kHalf;
}

}  // namespace tegula::cpu
