#include "backends/ethos/run/profile.h"

#include "backends/ethos/program.h"
#include "backends/ethos/target.h"
#include "base/text.h"
#include "ethos/cycles.h"
#include "ethos/disassemble.h"

namespace tegula::ethos {
namespace {

struct LayerLoad {
  int64_t cycles = 0, computing = 0, sram = 0, slow = 0;
};

NpuProfile::Explanation explain(const LayerLoad& load) {
  const int64_t most = std::max({load.computing, load.sram, load.slow});
  const char* const limit = 2 * most < load.cycles   ? "control"
                            : most == load.computing ? "compute"
                            : most == load.slow      ? "dram"
                                                     : "streams";
  return {limit, fmt::format("Of its estimated {} cycles, it computes in {}, uses SRAM in {}, and "
                             "flash or DRAM in {}.",
                             with_commas(load.cycles), with_commas(load.computing),
                             with_commas(load.sram), with_commas(load.slow))};
}

Counters counters_of(const Chip& chip, const Operation& op, const TimedOperation& timed) {
  Counters counters{static_cast<double>(timed.cycles) / system_of(chip).clock_mhz / 1000};
  const Cost& cost = timed.cost;
  const std::pair<std::string_view, int64_t> counts[] = {
      {counter::kMacs, op.macs()},
      {counter::kRunningCycles, timed.cycles},
      {counter::kBoundCycles, op.macs() / chip.macs()},
      {counter::kDramReadBytes, cost.slow.read},
      {counter::kDramWriteBytes, cost.slow.written},
      {counter::kSramReadBytes, cost.sram.read},
      {counter::kSramWriteBytes, cost.sram.written}};
  for (const auto& [name, count] : counts) counters.add(name, count);
  return counters;
}

}  // namespace

Result<NpuProfile> profile_of(const ShapeGroup& group) {
  NpuProfile profile;
  std::map<LayerId, LayerLoad> loads;
  for (const PartitionView& view : views_of(group)) {
    std::vector<ProfileRow>& rows = profile.instructions.emplace_back();
    if (view.partition.backend != &run_half()) continue;
    TG_ASSIGN(const std::vector<PlacedJob> jobs, jobs_of(view));
    for (const PlacedJob& placed : jobs) {
      const Stream& stream = placed.job.stream();
      const std::vector<TimedOperation> times = time_stream(stream);
      profile.cores_used = static_cast<uint32_t>(stream.chip->cores);
      for (size_t i = 0; i < times.size(); ++i) {
        ProfileRow& row = rows.emplace_back(row_for(group.graph, placed.layers[i], &run_half()));
        row.instruction = disassemble(stream.operations[i]);
        row.counters = counters_of(*stream.chip, stream.operations[i], times[i]);
        LayerLoad& load = loads[placed.layers[i]];
        const Cost& cost = times[i].cost;
        load = {load.cycles + times[i].cycles, load.computing + cost.computing,
                load.sram + cost.sram_cycles, load.slow + cost.slow_cycles};
      }
    }
  }
  for (const auto& [layer, load] : loads) profile.explanations[layer] = explain(load);
  return profile;
}

}  // namespace tegula::ethos
