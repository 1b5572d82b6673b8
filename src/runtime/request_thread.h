#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <thread>

#include "base/fork.h"
#include "base/result.h"

namespace tegula {

/// The thread that runs one context's asynchronous requests, started with the first of them.
/// To a forked child, a request that its parent had not finished is stopped, and has no callback.
class RequestThread {
 public:
  using Task = std::function<Status()>;
  using Callback = std::function<void(const Status&)>;

  RequestThread();
  ~RequestThread() { close(); }

  /// Waits for what was posted, unless it is a callback that calls this.
  void close();

  /// The task before must have returned, though its callback may still run.
  void post(Task task, Callback callback);

  /// The last task's status once its callback has returned, or nothing if `limit` passes first.
  std::optional<Status> wait(std::optional<std::chrono::milliseconds> limit);

 private:
  struct Shared;

  std::unique_lock<ForkSafeMutex> lock_in_this_process();

  std::shared_ptr<Shared> shared_;
  std::thread thread_;
};

}  // namespace tegula
