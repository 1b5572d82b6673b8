#pragma once

#include "backends/thread_pool.h"
#include "backends/workers.h"

namespace tegula {

/// Takes a context's workers through a run of steps, and allocates nothing. The caller does part
/// 0 of each step itself, and `job(step, part, parts)` is called once for each other part, on any
/// thread. The job must not throw.
template <typename Step, typename Job>
class Lockstep {
 public:
  /// `cycles` is roughly the work that can be shared, on one thread.
  Lockstep(const Workers& workers, int64_t cycles, Job job)
      : job_(job), pool_(cycles >= kLeastSharedCycles ? workers.pool() : nullptr) {
    const auto call = [](const void* erased, const void* step, int part, int parts) {
      (*static_cast<const Job*>(erased))(*static_cast<const Step*>(step), part, parts);
    };
    if (pool_ != nullptr) pool_->begin(call, &job_, cycles);
  }
  Lockstep(const Lockstep&) = delete;
  Lockstep& operator=(const Lockstep&) = delete;
  ~Lockstep() {
    if (pool_ != nullptr) pool_->end();
  }

  /// The most parts that the next step may have.
  int width() const { return pool_ != nullptr ? pool_->width() : 1; }

  /// Waits for the step before, and starts the other parts of this one. They may go on, and so the
  /// step must live, until the next step, `wait` or the end.
  void open(const Step& step, int parts) const {
    if (pool_ != nullptr) pool_->open(&step, parts);
  }

  void wait() const {
    if (pool_ != nullptr) pool_->close();
  }

 private:
  // With less, even workers that are awake gain nothing.
  static constexpr int64_t kLeastSharedCycles = 60'000;

  // Workers read it, so it has cache lines apart from the caller's variables.
  alignas(128) Job job_;
  ThreadPool* pool_;
};

}  // namespace tegula
