#include <algorithm>

#include "backends/kernel_constants.h"
#include "backends/opencl/program.h"
#include "backends/opencl/program_cache.h"
#include "base/text.h"

namespace tegula::opencl {
namespace {

// Enough to fill a GPU's warps. A processor shares out whole groups, and so needs many of them.
constexpr int64_t kGroupItems = 64;
constexpr int64_t kGroupsPerProcessor = 8;

// What has been queued cannot be stopped. So a long run lets the queue drain about this often, and
// sees whether to go on.
constexpr std::chrono::milliseconds kTimeBetweenPauses(50);

// A kernel object holds its arguments, so each context needs its own.
struct Lane final : PartitionState {
  struct BoundKernel {
    Owned<cl_kernel> kernel;
    size_t items = 0;
    size_t group_items = 0;
  };
  Owned<cl_command_queue> queue;
  std::vector<Owned<cl_mem>> buffers;
  std::vector<BoundKernel> kernels;
  size_t kernels_between_pauses = 1;  // Until a run has shown how long they take.
  int32_t fault = 0;
};

// One event for each command of a profiled run, with the total that its time adds to.
class Timer {
 public:
  cl_event* event_for(double* total) {
    return total != nullptr ? &events_.emplace_back(nullptr, total).first : nullptr;
  }

  Timer() = default;
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;

  ~Timer() {
    for (const auto& [event, total] : events_) {
      if (event == nullptr) continue;
      const Owned<cl_event> owned(event);
      const auto start =
          value_from<cl_ulong>(cl().GetEventProfilingInfo, event, CL_PROFILING_COMMAND_START);
      const auto end =
          value_from<cl_ulong>(cl().GetEventProfilingInfo, event, CL_PROFILING_COMMAND_END);
      *total += static_cast<double>(std::max(start, end) - start) / 1e6;
    }
  }

 private:
  std::vector<std::pair<cl_event, double*>> events_;
};

class OpenClExecutable final : public Executable {
 public:
  OpenClExecutable(const OpenDevice& device, const Graph& graph, Interval nodes, Border border,
                   Program program)
      : device_(device),
        graph_(graph),
        nodes_(nodes),
        border_(std::move(border)),
        program_(std::move(program)) {}

  Status upload() {
    int64_t bytes = 0;
    for (const Program::Buffer& buffer : program_.buffers) bytes += buffer.bytes;
    if (bytes > device_.info->memory_bytes) {
      return fail(
          Cause::kOutOfMemory,
          "its layers on opencl need {} bytes, and {} has {}; move some with " TG_OPTION("place"),
          with_commas(bytes), device_.info->name, with_commas(device_.info->memory_bytes));
    }
    if (!program_.launches.empty()) {
      TG_ASSIGN(built_, build(device_, program_.source));
    }
    for (const Program::Buffer& buffer : program_.buffers) {
      constants_.emplace_back();
      if (!buffer.content) continue;
      TG_ASSIGN(constants_.back(), device_.buffer(buffer.bytes, buffer.content().data()));
    }
    return {};
  }

  Result<std::unique_ptr<PartitionState>> make_state() const override {
    TG_TRY(check_not_forked());
    auto lane = std::make_unique<Lane>();
    TG_ASSIGN(lane->queue, create("make a queue", cl().CreateCommandQueue, device_.context,
                                  device_.id, CL_QUEUE_PROFILING_ENABLE));
    for (const Program::Buffer& buffer : program_.buffers) {
      lane->buffers.emplace_back();
      if (buffer.content) continue;
      TG_ASSIGN(lane->buffers.back(), device_.buffer(buffer.bytes));
    }
    for (const Program::Launch& launch : program_.launches) {
      TG_ASSIGN(lane->kernels.emplace_back(), bound_kernel(launch, *lane));
    }
    return lane;
  }

  // Commands already in the queue may still use the host's memory, so a failure waits for them too.
  Status run(const Frame& frame, Measurement* measurement) const override {
    if (frame.stop.is_raised()) return frame.stop.reason();
    TG_TRY(check_not_forked());
    auto& lane = static_cast<Lane&>(*frame.state);
    Timer timer;
    const Clock::time_point start = Clock::now();
    const Status queued = enqueue(frame, lane, timer, measurement);
    const Status finished = outcome(cl().Finish(lane.queue.get()), "finish the run");
    TG_TRY(queued);
    TG_TRY(finished);
    const int64_t pauses = (Clock::now() - start) / kTimeBetweenPauses;
    lane.kernels_between_pauses = std::max<size_t>(lane.kernels.size() / (pauses + 1), 1);
    if (frame.stop.is_raised()) return frame.stop.reason();
    if (lane.fault == 0) return {};
    const Node& node = graph_.nodes[lane.fault - 1];
    return fail(
        Cause::kBadArgument, "{}: {}", describe(graph_.layers[node.layer]),
        std::holds_alternative<Binary>(node.op) ? kDivisionByZero : "an index is out of range");
  }

 private:
  using Clock = StopSignal::Clock;

  cl_mem memory(const Lane& lane, size_t index) const {
    return (constants_[index] ? constants_[index] : lane.buffers[index]).get();
  }

  Result<Lane::BoundKernel> bound_kernel(const Program::Launch& launch, const Lane& lane) const {
    TG_ASSIGN(Owned<cl_kernel> kernel,
              create("make a kernel", cl().CreateKernel, built_.get(), launch.kernel.c_str()));
    for (cl_uint i = 0; i < launch.arguments.size(); ++i) {
      const auto* word = std::get_if<int32_t>(&launch.arguments[i]);
      cl_mem buffer = word != nullptr
                          ? nullptr
                          : memory(lane, std::get<Program::BufferIndex>(launch.arguments[i]).index);
      TG_TRY(outcome(word != nullptr ? cl().SetKernelArg(kernel.get(), i, sizeof *word, word)
                                     : cl().SetKernelArg(kernel.get(), i, sizeof(cl_mem), &buffer),
                     "set an argument"));
    }
    const DeviceInfo& info = *device_.info;
    const auto own_limit = static_cast<int64_t>(value_from<size_t>(
        cl().GetKernelWorkGroupInfo, kernel.get(), device_.id, CL_KERNEL_WORK_GROUP_SIZE));
    const int64_t share =
        info.is_gpu ? launch.items
                    : launch.items / (kGroupsPerProcessor * std::max<int64_t>(info.units, 1));
    const int64_t group =
        std::max<int64_t>(std::min({kGroupItems, info.limits.group_items, own_limit, share}), 1);
    return Lane::BoundKernel{std::move(kernel), static_cast<size_t>(round_up(launch.items, group)),
                             static_cast<size_t>(group)};
  }

  Status enqueue(const Frame& frame, Lane& lane, Timer& timer, Measurement* times) const {
    cl_command_queue queue = lane.queue.get();
    const auto send = [&](size_t buffer, int64_t bytes, const void* from) {
      cl_event* event = timer.event_for(times != nullptr ? &times->upload_milliseconds : nullptr);
      return outcome(cl().EnqueueWriteBuffer(queue, memory(lane, buffer), CL_FALSE, 0, bytes, from,
                                             0, nullptr, event),
                     "send a tensor");
    };
    const auto fetch = [&](size_t buffer, int64_t bytes, void* to) {
      cl_event* event = timer.event_for(times != nullptr ? &times->download_milliseconds : nullptr);
      return outcome(cl().EnqueueReadBuffer(queue, memory(lane, buffer), CL_FALSE, 0, bytes, to, 0,
                                            nullptr, event),
                     "fetch a tensor");
    };
    if (times != nullptr) times->node_milliseconds.resize(nodes_.size());
    static constexpr int32_t kNoFault = 0;
    if (program_.fault) TG_TRY(send(*program_.fault, sizeof kNoFault, &kNoFault));
    for (const TensorId id : border_.inputs)
      TG_TRY(send(program_.places.at(id), graph_.tensors[id].bytes(), frame.tensors[id]));
    for (size_t i = 0; i < lane.kernels.size(); ++i) {
      if (i > 0 && i % lane.kernels_between_pauses == 0) {
        TG_TRY(outcome(cl().Finish(queue), "finish a layer"));
        if (frame.stop.is_raised()) return frame.stop.reason();
      }
      const Lane::BoundKernel& step = lane.kernels[i];
      cl_event* event = timer.event_for(
          times != nullptr ? &times->node_milliseconds[program_.launches[i].node] : nullptr);
      TG_TRY(outcome(cl().EnqueueNDRangeKernel(queue, step.kernel.get(), 1, nullptr, &step.items,
                                               &step.group_items, 0, nullptr, event),
                     "start a kernel"));
    }
    for (const TensorId id : border_.outputs)
      TG_TRY(fetch(program_.places.at(id), graph_.tensors[id].bytes(), frame.tensors[id]));
    return program_.fault ? fetch(*program_.fault, sizeof lane.fault, &lane.fault) : Status();
  }

  const OpenDevice& device_;
  const Graph& graph_;
  Interval nodes_;
  Border border_;
  Program program_;
  Owned<cl_program> built_;
  std::vector<Owned<cl_mem>> constants_;
};

}  // namespace

Result<std::unique_ptr<Executable>> load(const Graph& graph, Interval nodes, Border border) {
  TG_TRY(check_not_forked());
  const Result<OpenDevice>& device = open_device();
  if (!device) return tl::unexpected(device.error());
  TG_ASSIGN(Program program, program_for(graph, nodes, border, device->info->limits));
  auto executable = std::make_unique<OpenClExecutable>(*device, graph, nodes, std::move(border),
                                                       std::move(program));
  TG_TRY(executable->upload());
  return executable;
}

}  // namespace tegula::opencl
