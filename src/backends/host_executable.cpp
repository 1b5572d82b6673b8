#include "backends/host_executable.h"

#include <chrono>
#include <utility>

#include "backends/host_loop.h"
#include "backends/lockstep.h"

namespace tegula {
namespace {

// Asking the application whether to stop reads a clock, which would slow a row of tiny layers. So
// it comes after this many cycles, or bytes read and written.
constexpr int64_t kWorkBetweenQuestions = 128 << 10;
// A larger estimate changes nothing, and a sum of these cannot overflow.
constexpr int64_t kMostCountedCycles = int64_t{1} << 32;

// Does a part for a worker, or for the caller when it takes one over.
struct PartOfKernel {
  void operator()(const HostKernel& kernel, int part, int parts) const {
    kernel.run(frame, {part, parts});
  }
  const Frame& frame;
};

int64_t bytes_touched(const Graph& graph, const Node& node) {
  int64_t bytes = 0;
  for (const TensorId id : node.inputs) bytes += graph.tensors[id].bytes();
  for (const TensorId id : node.outputs) bytes += graph.tensors[id].bytes();
  return bytes;
}

class HostExecutable final : public Executable {
 public:
  HostExecutable(const Graph& graph, int64_t first_node, std::vector<HostKernel> kernels,
                 std::vector<JoinedKernel> joined, std::span<const Interval> loops)
      : graph_(graph),
        first_node_(first_node),
        kernels_(std::move(kernels)),
        joined_(std::move(joined)),
        stages_(kernels_.size()) {
    for (const JoinedKernel& each : joined_) stages_[each.nodes.begin - first_node].joined = &each;
    loops_.reserve(loops.size());
    for (const Interval loop : loops) {
      stages_[loop.begin - first_node].loop = stages_[loop.end - 1 - first_node].loop =
          &loops_.emplace_back(graph, loop);
    }
    int64_t work = 0;
    for (size_t i = 0; i < kernels_.size(); ++i) {
      const int64_t cycles = std::min(kernels_[i].cycles, kMostCountedCycles);
      if (kernels_[i].parts(2) > 1) shared_cycles_ += cycles;
      work += std::max(cycles, bytes_touched(graph, graph.nodes[first_node + i]));
      stages_[i].is_followed_by_question = work >= kWorkBetweenQuestions;
      if (stages_[i].is_followed_by_question) work = 0;
    }
  }

  Status run(const Frame& frame, Measurement* measurement) const override {
    if (frame.stop.is_interrupted()) return frame.stop.reason();
    if (measurement != nullptr) measurement->node_milliseconds.assign(kernels_.size(), 0);
    double* const times = measurement != nullptr ? measurement->node_milliseconds.data() : nullptr;
    const Lockstep<HostKernel, PartOfKernel> lockstep(frame.workers, shared_cycles_, {frame});
    Clock::time_point start = times != nullptr ? Clock::now() : Clock::time_point();
    for (int64_t i = 0, count = std::ssize(kernels_); i < count;) {
      if (frame.stop.is_raised_without_asking()) return frame.stop.reason();
      if (const HostLoop* loop = stages_[i].loop) {
        lockstep.wait();
        i = next_after(*loop, i, frame);
        if (frame.stop.is_interrupted()) return frame.stop.reason();
        continue;
      }
      const int workers = lockstep.width();
      const Chosen chosen = kernel_at(i, workers);
      const int parts = workers == 1 ? 1 : chosen.kernel.parts(workers);
      lockstep.open(chosen.kernel, parts);
      chosen.kernel.run(frame, {0, parts, times != nullptr ? times + i : nullptr});
      if (frame.fault != nullptr) return fault_in(i, frame.fault);
      if (times != nullptr) {
        lockstep.wait();
        const Clock::time_point end = Clock::now();
        times[i] += Milliseconds(end - std::exchange(start, end)).count();
      }
      i = chosen.end;
      if (stages_[i - 1].is_followed_by_question && frame.stop.is_interrupted()) {
        return frame.stop.reason();
      }
    }
    return {};
  }

 private:
  using Clock = std::chrono::steady_clock;
  using Milliseconds = std::chrono::duration<double, std::milli>;

  struct Stage {
    const JoinedKernel* joined = nullptr;  // That starts with this node.
    const HostLoop* loop = nullptr;        // That begins or ends with it.
    bool is_followed_by_question = false;
  };

  struct Chosen {
    const HostKernel& kernel;
    int64_t end;  // Of the nodes that it does.
  };

  Chosen kernel_at(int64_t i, int workers) const {
    const JoinedKernel* joined = stages_[i].joined;
    if (joined == nullptr || workers > joined->most_workers) return {kernels_[i], i + 1};
    return {joined->kernel, i + joined->nodes.size()};
  }

  int64_t next_after(const HostLoop& loop, int64_t i, const Frame& frame) const {
    const int64_t begin = loop.nodes().begin - first_node_;
    if (i == begin) loop.start(frame);
    return i == begin || loop.advance(frame) ? begin + 1 : i + 1;
  }

  Status fault_in(int64_t node, const char* fault) const {
    const Layer& layer = graph_.layers[graph_.nodes[first_node_ + node].layer];
    return fail(Cause::kBadArgument, "{}: {}", describe(layer), fault);
  }

  const Graph& graph_;
  int64_t first_node_;
  std::vector<HostKernel> kernels_;
  std::vector<JoinedKernel> joined_;
  std::vector<HostLoop> loops_;
  std::vector<Stage> stages_;  // By node.
  int64_t shared_cycles_ = 0;
};

}  // namespace

void HostKernel::run(const Frame& frame) const {
  const Lockstep<HostKernel, PartOfKernel> lockstep(frame.workers, cycles, {frame});
  const int count = parts(lockstep.width());
  lockstep.open(*this, count);
  run(frame, {0, count});
}

LoadedPartition load_on_host(const Graph& graph, int64_t first_node,
                             std::vector<HostKernel> kernels, std::vector<JoinedKernel> joined,
                             std::span<const Interval> loops) {
  int64_t bytes = 0;
  for (const HostKernel& kernel : kernels) bytes = std::max(bytes, kernel.scratch_bytes);
  for (const JoinedKernel& each : joined) bytes = std::max(bytes, each.kernel.scratch_bytes);
  return {std::make_unique<HostExecutable>(graph, first_node, std::move(kernels), std::move(joined),
                                           loops),
          bytes};
}

}  // namespace tegula
