#include "backends/ethos/report.h"

#include "backends/ethos/program.h"
#include "base/json.h"
#include "base/text.h"
#include "ethos/cycles.h"
#include "ethos/disassemble.h"

namespace tegula::ethos {
namespace {

Json json_of(const Chip& chip) {
  return {{"name", chip.name},     {"architecture", chip.is_u65 ? "ethos-u65" : "ethos-u55"},
          {"columns", chip.cores}, {"cores", chip.cores},
          {"memory_tiles", 0},     {"clock_mhz", system_of(chip).clock_mhz}};
}

std::string table_of(std::span<const Chip> chips) {
  Table table({"name", ">cores", ">MACs/cycle", ">on-chip KiB", ">MHz", ">SRAM bytes/cycle",
               ">flash or DRAM bytes/cycle"});
  for (const Chip& chip : chips) {
    const System system = system_of(chip);
    table.add({std::string(chip.name), std::to_string(chip.cores), std::to_string(chip.macs()),
               std::to_string(chip.cores * chip.banks), fmt::format("{}", system.clock_mhz),
               std::to_string(system.beat_bytes), fmt::format("{}", system.slow_bytes_per_cycle)});
  }
  return table.render();
}

}  // namespace

Result<ProgramSummary> program_summary(const PartitionView& view, bool lists) {
  TG_ASSIGN(const std::vector<PlacedJob> jobs, jobs_of(view));
  ProgramSummary summary;
  size_t operations = 0;
  size_t stream_bytes = 0;
  for (const PlacedJob& placed : jobs) {
    const std::vector<Operation>& all = placed.job.stream().operations;
    operations += all.size();
    stream_bytes += placed.payload.size();
    summary.weight_bytes += placed.job.constant_bytes();
    summary.scratch_bytes = std::max(summary.scratch_bytes, placed.job.memory_bytes());
    for (size_t i = 0; i < all.size() && lists; ++i) {
      if (i == 0 || placed.layers[i] != placed.layers[i - 1])
        summary.listing.push_back("; " + describe(view.graph.layers[placed.layers[i]]));
      summary.listing.push_back(fmt::format("{:6}  {}", all[i].word, disassemble(all[i])));
    }
  }
  summary.line = fmt::format("command stream: {} operations in {} bytes", with_commas(operations),
                             with_commas(stream_bytes));
  return summary;
}

std::string chip_list(Format format) {
  Json list = Json::array();
  for (const Chip& chip : all_chips()) list.push_back(json_of(chip));
  return format == Format::kJson ? to_text(list) : table_of(all_chips());
}

std::string chip_details(const Chip& chip, Format format) {
  Json json = json_of(chip);
  json["on_chip_bytes"] = chip.cores * chip.banks * kBankBytes;
  return format == Format::kJson ? to_text(json) : table_of({&chip, 1});
}

}  // namespace tegula::ethos
