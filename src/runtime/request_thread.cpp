#include "runtime/request_thread.h"

#include <condition_variable>
#include <mutex>

namespace tegula {

// The thread owns this too, since a callback may destroy the context.
struct RequestThread::Shared {
  void serve() {
    std::unique_lock lock(mutex);
    while (true) {
      changed.wait(lock, [&] { return next || is_closing; });
      if (!next) return;
      {
        const Job job = std::exchange(next, nullptr);
        const Callback callback = std::move(next_callback);
        lock.unlock();
        const Status status = job();
        lock.lock();
        outcome = status;
        lock.unlock();
        if (callback) callback(status);
      }
      lock.lock();
      --unfinished;
      changed.notify_all();
    }
  }

  std::mutex mutex;
  std::condition_variable changed;
  Job next;
  Callback next_callback;
  int unfinished = 0;
  bool is_closing = false;
  std::optional<Status> outcome;
};

RequestThread::RequestThread() : shared_(std::make_shared<Shared>()) {}

void RequestThread::close() {
  if (!thread_.joinable()) return;
  std::unique_lock lock(shared_->mutex);
  shared_->is_closing = true;
  shared_->changed.notify_all();
  if (thread_.get_id() != std::this_thread::get_id()) {
    lock.unlock();
    thread_.join();
    return;
  }
  // A request that this callback posted must end while its context still exists.
  const Job last = std::exchange(shared_->next, nullptr);
  const Callback callback = std::move(shared_->next_callback);
  lock.unlock();
  if (last) {
    const Status status = last();
    if (callback) callback(status);
  }
  thread_.detach();
}

void RequestThread::post(Job job, Callback callback) {
  const std::lock_guard lock(shared_->mutex);
  if (!thread_.joinable()) thread_ = std::thread([shared = shared_] { shared->serve(); });
  shared_->next = std::move(job);
  shared_->next_callback = std::move(callback);
  ++shared_->unfinished;
  shared_->changed.notify_all();
}

std::optional<Status> RequestThread::wait(std::optional<std::chrono::milliseconds> limit) {
  std::unique_lock lock(shared_->mutex);
  if (thread_.get_id() == std::this_thread::get_id()) {
    return fail(Cause::kWrongOrder, "a callback cannot wait for its own context");
  }
  const auto is_idle = [&] { return shared_->unfinished == 0; };
  if (!limit) shared_->changed.wait(lock, is_idle);
  if (limit && !shared_->changed.wait_for(lock, *limit, is_idle)) return std::nullopt;
  if (shared_->outcome) return shared_->outcome;
  return fail(Cause::kWrongOrder, "there is nothing to wait for; submit a request first");
}

}  // namespace tegula
