#include "backends/registry/compile_halves.h"

namespace tegula {

#define TG_BACKEND(folder)               \
  namespace folder {                     \
  const BackendCompiler& compile_half(); \
  }
#include "backend_list.inc"
#undef TG_BACKEND

const BackendCompiler& compiler_of(const Backend* backend) {
#define TG_BACKEND(folder) \
  if (&folder::compile_half().backend() == backend) return folder::compile_half();
#include "backend_list.inc"
#undef TG_BACKEND
  std::abort();  // Both halves come from one list.
}

}  // namespace tegula
