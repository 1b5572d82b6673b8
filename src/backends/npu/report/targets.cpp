#include "backends/npu/report/report.h"
#include "backends/npu/run/roofline.h"
#include "base/json.h"
#include "base/table.h"
#include "target/devices.h"
#include "target/target_file.h"

namespace tegula::npu {
namespace {

double peak_tops(const Target& target) {
  return 2 * peak_macs_per_cycle(target) * target.timing.clock_mhz / 1e6;
}

std::string drawing(const Target& target) {
  constexpr std::string_view kSymbols = "CMSp";  // By TileKind.
  std::string text;
  for (int row = static_cast<int>(target.rows()); row-- > 0;) {
    text += fmt::format("row {:2} ", row);
    for (int column = 0; column < target.columns; ++column) {
      text += fmt::format(" {}", kSymbols[static_cast<size_t>(target.kind({column, row}))]);
    }
    text += '\n';
  }
  text += "column ";
  for (int column = 0; column < target.columns; ++column) text += fmt::format(" {}", column % 10);
  return text + "\n\nC core, M memory tile, S shim with DMA to DRAM, p shim without\n";
}

}  // namespace

std::string target_list(Format format) {
  Json list = Json::array();
  Table table({"name", "architecture", ">columns", ">cores", ">memory tiles", ">MHz",
               ">peak int8 TOPS", "note"});
  for (const Target& target : built_in_targets()) {
    const int64_t memory_tiles = target.columns * target.memory_tile_rows;
    list.push_back({{"name", target.name},
                    {"architecture", name_of(target.architecture)},
                    {"columns", target.columns},
                    {"cores", target.cores()},
                    {"memory_tiles", memory_tiles},
                    {"clock_mhz", target.timing.clock_mhz}});
    std::string note = target.name == kDefaultTarget ? "default" : "";
    if (memory_tiles == 0) note = "queries only";
    table.add({target.name, std::string(name_of(target.architecture)),
               std::to_string(target.columns), std::to_string(target.cores()),
               std::to_string(memory_tiles), fmt::format("{}", target.timing.clock_mhz),
               fmt::format("{:.1f}", peak_tops(target)), note});
  }
  return format == Format::kJson ? to_text(list) : table.render();
}

std::string target_details(const Target& target, Format format) {
  if (format == Format::kJson) return to_json(target, Sources::kInclude) + '\n';
  Table table({"key", ">value", "source"});
  for (const TargetSetting& setting : settings_of(target)) {
    table.add({setting.key, fmt::format("{}", setting.value), std::string(setting.source)});
  }
  return fmt::format("{}: {}, {} columns by {} rows, {} cores, {:.1f} int8 TOPS at peak\n\n{}\n{}",
                     target.name, name_of(target.architecture), target.columns, target.rows(),
                     target.cores(), peak_tops(target), drawing(target), table.render());
}

}  // namespace tegula::npu
