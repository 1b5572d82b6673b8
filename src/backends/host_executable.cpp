#include "backends/host_executable.h"

#include <chrono>
#include <utility>

#include "backends/lockstep.h"

namespace tegula {
namespace {

// A partition with less work to share is done before a sleeping thread has woken.
constexpr int64_t kLeastSharedCycles = 60'000;

class HostExecutable final : public Executable {
 public:
  HostExecutable(const Graph& graph, int64_t first_node, std::vector<HostKernel> kernels,
                 std::vector<JoinedKernel> joined)
      : graph_(graph),
        first_node_(first_node),
        kernels_(std::move(kernels)),
        joined_(std::move(joined)),
        joined_at_(kernels_.size()) {
    for (const JoinedKernel& each : joined_) joined_at_[each.nodes.begin - first_node] = &each;
    double shared_cycles = 0;
    for (const HostKernel& kernel : kernels_) {
      if (kernel.parts(2) > 1) shared_cycles += static_cast<double>(kernel.cycles);
    }
    shares_work_ = shared_cycles >= kLeastSharedCycles;
  }

  Status run(const Frame& frame, Measurement* measurement) const override {
    // Nothing may throw while other workers wait for this one.
    if (measurement != nullptr) measurement->node_milliseconds.assign(kernels_.size(), 0);
    const int workers = shares_work_ ? std::min(frame.workers.count(), kMostWorkers) : 1;
    size_t done = 0;
    if (workers == 1) {
      Lockstep::Progress own;
      done = lead(frame, Lockstep({&own, 1}), 1, measurement);
    } else {
      done = run_together(frame, workers, measurement);
    }
    if (done == kernels_.size()) return {};
    if (frame.fault == nullptr) return frame.stop.reason();
    const Layer& layer = graph_.layers[graph_.nodes[first_node_ + done].layer];
    return fail(Cause::kBadArgument, "{}: {}", describe(layer), frame.fault);
  }

 private:
  static constexpr int kMostWorkers = 64;

  struct Step {
    const HostKernel& kernel;
    int64_t end;  // Of the nodes that it does.
  };

  Step step_at(int64_t i, int workers) const {
    const JoinedKernel* joined = joined_at_[i];
    if (joined == nullptr || workers > joined->most_workers) return {kernels_[i], i + 1};
    return {joined->kernel, i + joined->nodes.size()};
  }

  // The pool starts each job on a thread of its own, since there are no more jobs than threads.
  size_t run_together(const Frame& frame, int workers, Measurement* measurement) const {
    std::array<Lockstep::Progress, kMostWorkers> progress;
    const Lockstep lockstep(progress);
    size_t done = 0;
    frame.workers.run(workers, [&](int worker) {
      if (worker == 0) {
        done = lead(frame, lockstep, workers, measurement);
      } else {
        follow(frame, lockstep, worker, workers);
      }
    });
    return done;
  }

  // The first worker has a part in every kernel. Gives how many kernels have succeeded.
  size_t lead(const Frame& frame, Lockstep lockstep, int workers, Measurement* measurement) const {
    using Clock = std::chrono::steady_clock;
    Clock::time_point start = measurement != nullptr ? Clock::now() : Clock::time_point();
    for (int64_t i = 0; i < std::ssize(kernels_);) {
      const bool is_stopped = frame.stop.is_raised();
      const Step step = step_at(i, workers);
      const int parts = workers == 1 ? 1 : step.kernel.parts(workers);
      double* const time = measurement != nullptr ? &measurement->node_milliseconds[i] : nullptr;
      if (!is_stopped) step.kernel.run(frame, {0, parts, time});
      if (is_stopped || frame.fault != nullptr) {
        lockstep.give_up(0);
        return i;
      }
      i = step.end;
      lockstep.finish(0, i);
      lockstep.wait(0, parts, i);
      if (time != nullptr) {
        const Clock::time_point end = Clock::now();
        *time += std::chrono::duration<double, std::milli>(end - std::exchange(start, end)).count();
      }
    }
    return kernels_.size();
  }

  void follow(const Frame& frame, Lockstep lockstep, int worker, int workers) const {
    int parts_before = 0;
    for (int64_t i = 0; i < std::ssize(kernels_);) {
      const Step step = step_at(i, workers);
      const int parts = step.kernel.parts(workers);
      if (worker < parts) {
        if (!lockstep.wait(worker, parts_before, i)) return lockstep.give_up(worker);
        step.kernel.run(frame, {worker, parts});
        lockstep.finish(worker, step.end);
      }
      i = step.end;
      parts_before = parts;
    }
  }

  const Graph& graph_;
  int64_t first_node_;
  std::vector<HostKernel> kernels_;
  std::vector<JoinedKernel> joined_;
  std::vector<const JoinedKernel*> joined_at_;  // By first node.
  bool shares_work_;
};

}  // namespace

std::vector<HostKernel> prepare_nodes(const Graph& graph, Interval nodes,
                                      const PrepareKernel& prepare, WeightStore& store) {
  std::vector<HostKernel> kernels;
  kernels.reserve(nodes.size());
  for (int64_t i = nodes.begin; i < nodes.end; ++i) {
    kernels.push_back(prepare(graph, graph.nodes[i], store));
  }
  return kernels;
}

HostProgram load_on_host(const Graph& graph, int64_t first_node, std::vector<HostKernel> kernels,
                         std::vector<JoinedKernel> joined) {
  int64_t bytes = 0;
  for (const HostKernel& kernel : kernels) bytes = std::max(bytes, kernel.scratch_bytes);
  for (const JoinedKernel& each : joined) bytes = std::max(bytes, each.kernel.scratch_bytes);
  return {
      std::make_unique<HostExecutable>(graph, first_node, std::move(kernels), std::move(joined)),
      bytes};
}

}  // namespace tegula
