#include "backends/ethos/run/load.h"

#include "backends/ethos/program.h"
#include "backends/ethos/run/memory.h"
#include "backends/ethos/target.h"

namespace tegula::ethos {
namespace {

class EthosExecutable final : public Executable {
 public:
  EthosExecutable(const PartitionView& view, std::vector<PlacedJob> jobs, Memory* memory)
      : graph_(view.graph), border_(view.border()), jobs_(std::move(jobs)), memory_(memory) {
    for (const PlacedJob& placed : jobs_)
      scratch_bytes_ = std::max(scratch_bytes_, placed.job.memory_bytes());
    // Each tensor has a place after the jobs' own memory, where it waits for them or for the host.
    for (const PlacedJob& placed : jobs_) {
      for (const TensorId id : placed.tensors) {
        if (!graph_.tensors[id].is_constant() &&
            waiting_places_.try_emplace(id, scratch_bytes_).second)
          scratch_bytes_ += graph_.tensors[id].bytes();
      }
    }
  }

  int64_t scratch_bytes() const { return Memory::footprint(scratch_bytes_); }

  Status run(const Frame& frame, Measurement* /*measurement*/) const override {
    const auto address_of = [&](TensorId id) {
      const uint32_t own = frame.device_addresses[id];
      return own != 0 ? own : static_cast<uint32_t>(frame.device_scratch + waiting_places_.at(id));
    };
    const auto on_host = [&](TensorId id) {
      return std::span<uint8_t>(frame.tensors[id], graph_.tensors[id].bytes());
    };
    for (const TensorId id : border_.inputs) {
      if (frame.device_addresses[id] == 0) TG_TRY(memory_->upload(address_of(id), on_host(id)));
    }
    for (const PlacedJob& placed : jobs_) {
      std::vector<uint8_t*> tensors;
      for (const TensorId id : placed.tensors) {
        const Tensor& tensor = graph_.tensors[id];
        tensors.push_back(tensor.is_constant() ? const_cast<uint8_t*>(tensor.data.data())
                                               : memory_->mapped(address_of(id)));
      }
      TG_TRY(placed.job.run(tensors, memory_->mapped(frame.device_scratch), [&] {
        return frame.stop.is_raised() ? frame.stop.reason() : Status();
      }));
    }
    for (const TensorId id : border_.outputs) {
      if (frame.device_addresses[id] == 0) TG_TRY(memory_->download(address_of(id), on_host(id)));
    }
    return {};
  }

 private:
  const Graph& graph_;
  Border border_;
  std::vector<PlacedJob> jobs_;
  Memory* memory_;
  std::map<TensorId, int64_t> waiting_places_;
  int64_t scratch_bytes_ = 0;
};

class EthosLoader final : public Loader {
 public:
  explicit EthosLoader(const LoadRequest& request)
      : package_(request.package), memory_(static_cast<Memory*>(request.npu)) {}

  Result<LoadedPartition> load(const PartitionView& view) override {
    TG_ASSIGN(const Target target, parse_target(package_.target.text));
    TG_ASSIGN(std::vector<PlacedJob> jobs, jobs_of(view));
    for (const PlacedJob& placed : jobs) {
      if (placed.job.stream().chip != target.chip)
        return fail("its program is for {}, and not for its target",
                    placed.job.stream().chip->name);
    }
    for (const Bytes& blob : view.partition.blobs) footprint_.host += std::ssize(blob);
    auto executable = std::make_unique<EthosExecutable>(view, std::move(jobs), memory_);
    const int64_t bytes = executable->scratch_bytes();
    return LoadedPartition{.executable = std::move(executable), .device_scratch_bytes = bytes};
  }

  Footprint footprint() const override { return footprint_; }

 private:
  const Package& package_;
  Memory* memory_;  // Null if it only measures.
  Footprint footprint_;
};

}  // namespace

std::unique_ptr<Loader> make_loader(const LoadRequest& request) {
  return std::make_unique<EthosLoader>(request);
}

}  // namespace tegula::ethos
