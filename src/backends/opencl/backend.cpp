#include "backends/opencl/opencl.h"

namespace tegula::opencl {
namespace {

class OpenClLoader final : public Loader {
 public:
  explicit OpenClLoader(bool only_measures) : only_measures_(only_measures) {}

  Result<LoadedPartition> load(const PartitionView& view) override {
    TG_ASSIGN(LoadedNodes loaded, opencl::load(view, only_measures_));
    constant_bytes_ += loaded.constant_bytes;
    return LoadedPartition{.executable = std::move(loaded.executable),
                           .state_bytes = loaded.context_bytes};
  }

  Footprint footprint() const override { return {.device = constant_bytes_}; }

 private:
  bool only_measures_;
  int64_t constant_bytes_ = 0;
};

class OpenClBackend final : public Backend {
 public:
  constexpr OpenClBackend() : Backend({.name = "opencl", .has_own_memory = true}) {}

  Status check_present() const override {
    return chosen_device().map([](const DeviceInfo* /*device*/) {});
  }

  Status check(const Graph& graph, const Node& node) const override {
    return opencl::check(graph, node);
  }

  Result<std::unique_ptr<Loader>> loader(const LoadRequest& request) const override {
    return std::make_unique<OpenClLoader>(request.only_measures);
  }

  std::optional<std::vector<FoundDevice>> find_devices() const override {
    std::vector<FoundDevice> found;
    for (const DeviceInfo& device : devices().value_or(std::span<const DeviceInfo>())) {
      found.push_back({device.name, device.platform, device.driver, device.is_gpu,
                       device.limits.units, device.memory_bytes, chosen_device() == &device});
    }
    return found;
  }
};

}  // namespace

const Backend& run_half() {
  static constexpr OpenClBackend kHalf;
  return kHalf;
}

}  // namespace tegula::opencl
