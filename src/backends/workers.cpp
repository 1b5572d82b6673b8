#include "backends/workers.h"

#include <pthreadpool.h>

namespace tegula {

// Without a pool, pthreadpool runs every job on the calling thread.
Workers::Workers(int count)
    : count_(count), pool_(count > 1 ? pthreadpool_create(count) : nullptr, pthreadpool_destroy) {
  if (!pool_) count_ = 1;
}

void Workers::dispatch(int jobs, const void* job, void (*call)(void*, size_t)) const {
  pthreadpool_parallelize_1d(pool_.get(), call, const_cast<void*>(job), jobs, 0);
}

}  // namespace tegula
