#pragma once

#include "runtime/profile.h"
#include "runtime/request_thread.h"
#include "runtime/state_store.h"
#include "runtime/tensor_port.h"
#include "runtime/workspace.h"

namespace tegula {

inline constexpr int kMaxThreads = 256;
inline constexpr int64_t kMaxBatch = 1 << 20;

struct ContextOptions {
  int threads = 1;
  int64_t max_batch = 1;
  bool has_proved_rows = false;  ///< From the source, for a model whose graphs hold no proof.
  /// Of a `FlexibleContext`. The new context then has no memory for its ports, which must be bound.
  std::shared_ptr<Workspace> workspace;
};

Status check_threads(int threads);
/// For a call that a context refuses while it serves a request.
Status check_idle(const ProcessFlag& is_busy);
tl::unexpected<Error> no_profile();
tl::unexpected<Error> no_cache_in_context();

/// For a batch that repeating the program would get wrong, or might.
Error cannot_repeat(const Error& why);

struct Request {
  int64_t group = 0;
  int64_t batch = 1;  ///< How many times the program runs, on successive parts of each port.
  Priority priority = Priority::kNormal;
  std::optional<std::chrono::milliseconds> timeout;  ///< Waiting for the device included.
  bool is_profiled = false;
  bool warms_up = false;  ///< Runs each host partition once before it is measured.
  emulator::Recording* recording = nullptr;  ///< Gets a trace of each NPU job.
  StopCallback should_stop;
  bool keeps_state = false;  ///< State stays as it was before the request.
  const StopSignal* within =
      nullptr;  ///< Of a request that this is a part of. It replaces the timeout and the callback.
};

StopSignal signal_for(const Request& request, const StopCounter& context, const Device& device,
                      StopSignal::Clock::time_point submitted);

/// Everything that a run changes: inputs, outputs, state, one arena and threads. It serves one
/// request at a time, and refuses all but `wait` and `stop` meanwhile.
class Context {
 public:
  static Result<Footprint> footprint(const Model& model, const ContextOptions& options);
  static Result<std::unique_ptr<Context>> create(std::shared_ptr<const Model> model,
                                                 const ContextOptions& options = {});

  Context(std::shared_ptr<const Model> model, const ContextOptions& options);
  ~Context() { close(); }

  /// Stops any request, waits for it and its callback, and refuses all later ones.
  void close();

  const Model& model() const { return *model_; }
  const std::shared_ptr<const Model>& shared_model() const { return model_; }

  /// A negative index counts from the end.
  Result<TensorPort*> port(PortKind kind, int64_t index);
  Result<std::span<TensorPort>> ports(PortKind kind);

  Status run(const Request& request = {});

  /// Once this has succeeded, `callback` is called on another thread however the request ends.
  Status submit(const Request& request, RequestThread::Callback callback);
  std::optional<Status> wait(std::optional<std::chrono::milliseconds> limit) {
    return thread_.wait(limit);
  }

  /// Safe from any thread. State keeps the value that it had before the request.
  void stop();

  Status reset_state();
  Status copy_state(const Context& from);

  /// Of the last request, which must have been profiled. A batch is summed.
  Result<Profile> profile(ProfileRows rows) const;
  /// What that profile is made from: by sample, then by partition.
  std::span<const std::vector<Measurement>> measurements() const { return measurements_; }

 private:
  // What depends on the shape group.
  struct View {
    std::vector<uint8_t*> tensors;
    std::vector<uint32_t> device_addresses;
    std::vector<std::unique_ptr<PartitionState>> partitions;
  };

  Status check_idle() const { return tegula::check_idle(is_busy_); }
  void point_into_arena();
  Status check(const Request& request) const;
  Status begin(const Request& request, bool is_queued);
  Status execute();
  Status run_batch();
  Status run_sample(int64_t sample);

  std::shared_ptr<const Model> model_;
  ContextOptions options_;
  std::shared_ptr<Workspace> workspace_;
  const uint8_t* arena_ = nullptr;  // Where the views and the scratch areas point.
  StateStore states_;
  std::vector<uint8_t*> scratch_;
  DeviceBlock device_scratch_;
  std::vector<View> views_;
  std::vector<TensorPort> inputs_, outputs_;
  HostCharge charge_;

  ProcessFlag is_busy_;
  std::atomic<bool> is_closing_ = false;
  StopCounter stops_ = 0;
  Request request_;
  StopSignal signal_;
  StopSignal::Clock::time_point submitted_;
  std::optional<Arbiter::Ticket> ticket_;
  std::vector<std::vector<Measurement>> measurements_;
  RequestThread thread_;
};

}  // namespace tegula
