#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>

// A forked child has all of its parent's memory, but only the thread that called fork. These keep
// it from waiting for the others, and from seeing what they had half changed.
namespace tegula {

namespace fork_detail {
extern std::atomic<uint32_t> generation;
}

/// Never 0, and greater in a child than in its parent. What was started under another value
/// belongs to threads that this process does not have.
inline uint32_t process_generation() {
  return fork_detail::generation.load(std::memory_order_relaxed);
}

/// A fork on another thread waits while one of these lives. So keep it briefly, and never while
/// waiting for a request or calling the application. They may be nested.
class ForkGuard {
 public:
  ForkGuard() { enter(); }
  ForkGuard(const ForkGuard&) = delete;
  ForkGuard& operator=(const ForkGuard&) = delete;
  ~ForkGuard() { leave(); }

 private:
  friend class ForkSafeMutex;
  static void enter();
  static void leave();
};

/// A mutex that is also a ForkGuard while it is locked, so a child always finds it free.
class ForkSafeMutex {
 public:
  void lock() {
    ForkGuard::enter();
    mutex_.lock();
  }
  void unlock() {
    mutex_.unlock();
    ForkGuard::leave();
  }

 private:
  std::mutex mutex_;
};

/// An atomic flag that a child finds cleared.
class ProcessFlag {
 public:
  explicit operator bool() const { return set_in_ == process_generation(); }

  /// Gives whether it was set already.
  bool test_and_set() { return set_in_.exchange(process_generation()) == process_generation(); }
  void clear() { set_in_.store(0, std::memory_order_release); }

 private:
  std::atomic<uint32_t> set_in_ = 0;
};

}  // namespace tegula
