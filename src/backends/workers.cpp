#include "backends/workers.h"

#include "backends/thread_pool.h"

namespace tegula {

Workers::Workers(int count)
    : count_(count), pool_(count > 1 ? std::make_unique<ThreadPool>(count) : nullptr) {}

Workers::~Workers() = default;

ThreadPool* Workers::pool() const {
  if (pool_ && pool_->is_inherited()) pool_ = std::make_unique<ThreadPool>(count_);
  return pool_.get();
}

}  // namespace tegula
