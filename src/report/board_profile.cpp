#include "base/text.h"
#include "report/report.h"

namespace tegula::report {

std::string board_profile(const Profile& own, Format format) {
  if (format == Format::kJson) return profile(own, format);
  Table table({"layer", "op", ">MACs", ">cycles", ">share", ">cycles/MAC"});
  const auto add = [&](const std::string& name, const std::string& op, const Counters& counters) {
    const uint64_t macs = counters[counter::kMacs];
    const uint64_t cycles = counters[counter::kRunningCycles];
    const auto over = [&](uint64_t whole) {
      return static_cast<double>(cycles) / static_cast<double>(whole);
    };
    table.add({shortened(name), op, with_commas(macs), with_commas(cycles),
               fmt::format("{:.1f}%", 100 * over(own.total[counter::kRunningCycles])),
               macs > 0 ? fmt::format("{:.2f}", over(macs)) : ""});
  };
  for (const ProfileRow& row : own.rows) add(row.name, row.op, row.counters);
  add("total", "", own.total);
  return table.render() +
         "\nThe cycles are those of the board's counter. Under QEMU it counts instructions.\n";
}

}  // namespace tegula::report
