#include <algorithm>

#include "backends/kernel_constants.h"
#include "backends/opencl/choices/chooser.h"
#include "backends/opencl/choices/multiplication.h"
#include "backends/opencl/loaded_program.h"

namespace tegula::opencl {
namespace {

// What has been queued cannot be stopped. So a long run lets the queue drain about this often, and
// sees whether to go on.
constexpr std::chrono::milliseconds kTimeBetweenPauses(50);

struct OpenClState final : PartitionState {
  std::unique_ptr<Lane> lane;
  size_t launches_between_pauses = 1;  // Until a run has shown how long they take.
  int32_t fault = 0;
};

class OpenClExecutable final : public Executable {
 public:
  OpenClExecutable(const PartitionView& view, std::span<const Unit> units, Program program)
      : graph_(view.graph),
        first_node_(view.nodes().begin),
        border_(view.border()),
        program_(std::move(program)) {
    for (const Unit& unit : units)
      timed_with_.insert(timed_with_.end(), unit.nodes.size(), unit.nodes.begin);
  }

  Status upload(const OpenDevice& device) {
    TG_ASSIGN(loaded_, LoadedProgram::load(device, program_));
    return {};
  }

  Result<std::unique_ptr<PartitionState>> make_state() const override {
    TG_TRY(check_not_forked());
    auto state = std::make_unique<OpenClState>();
    TG_ASSIGN(state->lane, loaded_->make_lane());
    return state;
  }

  // Commands already in the queue may still use the host's memory, so a failure waits for them too.
  Status run(const Frame& frame, Measurement* measurement) const override {
    if (frame.stop.is_raised()) return frame.stop.reason();
    TG_TRY(check_not_forked());
    auto& state = static_cast<OpenClState&>(*frame.state);
    const Clock::time_point start = Clock::now();
    const Status queued = enqueue(frame, state, measurement);
    const Status finished = state.lane->wait();
    TG_TRY(queued);
    TG_TRY(finished);
    const int64_t pauses = (Clock::now() - start) / kTimeBetweenPauses;
    state.launches_between_pauses = std::max<size_t>(program_.launches.size() / (pauses + 1), 1);
    if (frame.stop.is_raised()) return frame.stop.reason();
    if (state.fault == 0) return {};
    const Node& node = graph_.nodes[state.fault - 1];
    return fail(
        Cause::kBadArgument, "{}: {}", describe(graph_.layers[node.layer]),
        std::holds_alternative<Binary>(node.op) ? kDivisionByZero : "an index is out of range");
  }

 private:
  using Clock = StopSignal::Clock;

  Status enqueue(const Frame& frame, OpenClState& state, Measurement* times) const {
    Lane& lane = *state.lane;
    double* const upload = times != nullptr ? &times->upload_milliseconds : nullptr;
    double* const download = times != nullptr ? &times->download_milliseconds : nullptr;
    if (times != nullptr) {
      times->node_milliseconds.resize(timed_with_.size());
      times->timed_with = timed_with_;
    }
    static constexpr int32_t kNoFault = 0;
    if (program_.fault) TG_TRY(lane.send(*program_.fault, sizeof kNoFault, &kNoFault, upload));
    for (const TensorId id : border_.inputs)
      TG_TRY(
          lane.send(program_.places.at(id), graph_.tensors[id].bytes(), frame.tensors[id], upload));
    for (size_t i = 0; i < program_.launches.size(); ++i) {
      if (i > 0 && i % state.launches_between_pauses == 0) {
        TG_TRY(lane.wait());
        if (frame.stop.is_raised()) return frame.stop.reason();
      }
      const int64_t node = program_.launches[i].node - first_node_;
      TG_TRY(lane.launch(i, times != nullptr ? &times->node_milliseconds[node] : nullptr));
    }
    for (const TensorId id : border_.outputs)
      TG_TRY(lane.fetch(program_.places.at(id), graph_.tensors[id].bytes(), frame.tensors[id],
                        download));
    return program_.fault ? lane.fetch(*program_.fault, sizeof state.fault, &state.fault, download)
                          : Status();
  }

  const Graph& graph_;
  int64_t first_node_;
  Border border_;
  Program program_;
  std::vector<int64_t> timed_with_;
  std::unique_ptr<LoadedProgram> loaded_;
};

}  // namespace

Result<LoadedNodes> load(const PartitionView& view, bool only_measures) {
  TG_ASSIGN(const DeviceInfo* info, chosen_device());
  // The multiplication changes no buffer's size.
  Multiplication multiplication = plain_multiplication(info->limits);
  if (!only_measures) {
    if (!open_device()) return tl::unexpected(open_device().error());
    multiplication = best_multiplication(*open_device());
  }
  TG_ASSIGN(const Chooser chooser, chooser_for(*info, multiplication));
  const std::vector<Unit> units = units_of(view, info->limits);
  TG_ASSIGN(Program program, program_for(view.graph, units, view.border(), info->limits, chooser));
  LoadedNodes loaded{nullptr, program.bytes_of(true), program.bytes_of(false)};
  if (only_measures) return loaded;
  auto executable = std::make_unique<OpenClExecutable>(view, units, std::move(program));
  TG_TRY(executable->upload(*open_device()));
  loaded.executable = std::move(executable);
  return loaded;
}

}  // namespace tegula::opencl
