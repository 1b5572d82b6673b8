#include "backends/registry/registry.h"

namespace tegula {

#define TG_BACKEND(folder)   \
  namespace folder {         \
  const Backend& run_half(); \
  }
#include "backend_list.inc"
#undef TG_BACKEND

BackendList all_backends() {
  BackendList all;
#define TG_BACKEND(folder) all.push_back(&folder::run_half());
#include "backend_list.inc"
#undef TG_BACKEND
  return all;
}

}  // namespace tegula
