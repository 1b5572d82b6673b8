#include "kernels/caches.h"

#include <algorithm>
#include <unistd.h>

namespace tegula::kernels {

Caches usable_caches() {
  // The system gives 0 for a size that it does not know.
  const auto size = [](int name, int64_t most) {
    const int64_t bytes = sysconf(name);
    return bytes > 0 ? std::min(bytes, most) : most;
  };
  static const Caches caches{size(_SC_LEVEL1_DCACHE_SIZE, 32 << 10),
                             size(_SC_LEVEL2_CACHE_SIZE, 512 << 10)};
  return caches;
}

}  // namespace tegula::kernels
