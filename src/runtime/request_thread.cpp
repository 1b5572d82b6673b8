#include "runtime/request_thread.h"

#include "base/wakeup.h"

namespace tegula {

// The thread owns this too, since a callback may destroy the context.
struct RequestThread::Shared {
  void serve() {
    const uint32_t own_generation = process_generation();
    while (true) {
      changed.wait([&] {
        const std::lock_guard lock(mutex);
        return next || is_closing;
      });
      std::unique_lock lock(mutex);
      if (!next) return;
      {
        const Task task = std::exchange(next, nullptr);
        const Callback callback = std::move(next_callback);
        lock.unlock();
        const Status status = task();
        lock.lock();
        outcome = status;
        lock.unlock();
        if (callback) callback(status);
      }
      if (process_generation() != own_generation) return;  // The callback has forked.
      lock.lock();
      --unfinished;
      changed.notify();
    }
  }

  ForkSafeMutex mutex;
  Wakeup changed;
  uint32_t generation = process_generation();
  Task next;
  Callback next_callback;
  int unfinished = 0;
  bool is_closing = false;
  std::optional<Status> outcome;
};

RequestThread::RequestThread() : shared_(std::make_shared<Shared>()) {}

std::unique_lock<ForkSafeMutex> RequestThread::lock_in_this_process() {
  std::unique_lock lock(shared_->mutex);
  if (std::exchange(shared_->generation, process_generation()) == process_generation()) return lock;
  // A parent's thread can be neither joined nor detached, so its handle is forgotten.
  std::construct_at(&thread_);
  shared_->next = nullptr;
  if (std::exchange(shared_->unfinished, 0) > 0) {
    shared_->outcome =
        fail(Cause::kStopped, "the request stayed in the parent process; submit it again here");
  }
  return lock;
}

void RequestThread::close() {
  std::unique_lock lock = lock_in_this_process();
  if (!thread_.joinable()) return;
  shared_->is_closing = true;
  shared_->changed.notify();
  if (thread_.get_id() != std::this_thread::get_id()) {
    lock.unlock();
    thread_.join();
    return;
  }
  // A request that this callback posted must end while its context still exists.
  const Task last = std::exchange(shared_->next, nullptr);
  const Callback callback = std::move(shared_->next_callback);
  lock.unlock();
  if (last) {
    const Status status = last();
    if (callback) callback(status);
  }
  thread_.detach();
}

void RequestThread::post(Task task, Callback callback) {
  const std::unique_lock lock = lock_in_this_process();
  if (!thread_.joinable()) thread_ = std::thread([shared = shared_] { shared->serve(); });
  shared_->next = std::move(task);
  shared_->next_callback = std::move(callback);
  ++shared_->unfinished;
  shared_->changed.notify();
}

std::optional<Status> RequestThread::wait(std::optional<std::chrono::milliseconds> limit) {
  if (const std::unique_lock lock = lock_in_this_process();
      thread_.get_id() == std::this_thread::get_id()) {
    return fail(Cause::kWrongOrder, "a callback cannot wait for its own context");
  }
  // A callback may destroy this object meanwhile.
  const std::shared_ptr<Shared> shared = shared_;
  std::optional<Status> outcome;
  const auto is_idle = [&] {
    const std::lock_guard lock(shared->mutex);
    if (shared->unfinished == 0) outcome = shared->outcome;
    return shared->unfinished == 0;
  };
  const auto deadline = limit ? std::optional(Wakeup::Clock::now() + *limit) : std::nullopt;
  if (!shared->changed.wait(is_idle, deadline)) return std::nullopt;
  if (outcome) return outcome;
  return fail(Cause::kWrongOrder, "there is nothing to wait for; submit a request first");
}

}  // namespace tegula
