#include "backends/ethos/run/load.h"
#include "backends/ethos/run/memory.h"
#include "backends/ethos/run/profile.h"
#include "backends/ethos/target.h"
#include "ethos/cycles.h"

namespace tegula::ethos {
namespace {

class EthosBackend final : public NpuBackend {
 public:
  std::string_view family_name() const override { return "ethos_u"; }

  bool knows_target(const std::string& name) const override {
    return name.starts_with("ethos") && name.find_first_of("./") == std::string::npos;
  }
  Result<NpuTarget> find_target(const std::string& name) const override {
    return read_target(name);
  }
  Result<NpuTarget> read_target(std::string_view text) const override {
    return parse_target(text).map(as_npu_target);
  }

  NpuFacts facts(const NpuTarget& target) const override {
    const Chip& chip = *target_in(target).chip;
    const System system = system_of(chip);
    return {.name = std::string(chip.name),
            .clock_mhz = system.clock_mhz,
            .cores = chip.cores,
            .peak_macs_per_cycle = static_cast<double>(chip.macs()),
            .dram_bytes_per_cycle = system.slow_bytes_per_cycle,
            .architecture = chip.configuration(),
            .columns = chip.cores,
            .shim_has_dma = std::vector<bool>(chip.cores, true)};
  }

  std::unique_ptr<NpuDevice> make_device(const NpuTarget& /*target*/) const override {
    return std::make_unique<Memory>();
  }

  Result<NpuProfile> profile(const ShapeGroup& group, const NpuTarget& /*target*/,
                             std::span<const Measurement> /*measurements*/) const override {
    return profile_of(group);
  }

  int64_t block_bytes(int64_t bytes) const override { return Memory::footprint(bytes); }

  Result<std::unique_ptr<Loader>> loader(const LoadRequest& request) const override {
    return make_loader(request);
  }
};

}  // namespace

const Backend& run_half() {
  static constexpr EthosBackend kHalf;
  return kHalf;
}

}  // namespace tegula::ethos
