#pragma once

#include <memory>

namespace tegula {

class ThreadPool;

/// The threads of one context, the caller's among them. A `Lockstep` runs work on them.
class Workers {
 public:
  explicit Workers(int count);
  ~Workers();

  /// The most parts that a step may have. Fewer threads run where fewer cores are free.
  int count() const { return count_; }

  /// Null for one thread. The first call in a forked child starts the threads again.
  ThreadPool* pool() const;

 private:
  int count_;
  mutable std::unique_ptr<ThreadPool> pool_;
};

}  // namespace tegula
