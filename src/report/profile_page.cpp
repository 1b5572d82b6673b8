#include <cmath>

#include "report/page_template.h"
#include "report/profile_files.h"
#include "report/profile_json.h"

namespace tegula::report {
namespace {

// About a megabyte, and few enough to redraw at once.
constexpr size_t kMostSlicesOnPage = 30'000;

constexpr std::string_view kDataMark = "@DATA@";

double rounded(double value, double steps_per_unit) {
  return std::round(value * steps_per_unit) / steps_per_unit;
}

Json to_json(const std::vector<emulator::Slice>& slices) {
  Json list = Json::array();
  for (const emulator::Slice& s : slices) {
    list.push_back(
        {s.owner, std::llround(s.begin), std::llround(s.end), std::llround(s.busy), s.amount});
  }
  return list;
}

Json to_json(const Series& series) {
  Json list = Json::array();
  for (const auto& [time, value] : series)
    list.push_back({std::llround(time), rounded(value, 100)});
  return list;
}

Json to_json(const NpuFacts& target) {
  return {{"columns", target.columns},
          {"core_rows", target.core_rows},
          {"memory_tile_rows", target.memory_tile_rows},
          {"memory_tile_bytes", target.memory_tile_bytes},
          {"shim_has_dma", target.shim_has_dma},
          {"peak_macs_per_cycle", target.peak_macs_per_cycle},
          {"dram_bytes_per_cycle", target.dram_bytes_per_cycle}};
}

Json to_json(const Timeline& timeline) {
  Json tracks = Json::array();
  for (const auto& [track, slices] : timeline.tracks) {
    tracks.push_back({{"kind", static_cast<int>(track.kind)},
                      {"name", name_of(track)},
                      {"column", track.place.tile.column},
                      {"row", track.place.tile.row},
                      {"slices", to_json(slices)}});
  }
  Json operations = Json::array();
  for (int number = 0; number < isa::kVectorOpCount; ++number) {
    operations.push_back(isa::vector_op_name(number));
  }
  return {{"end", timeline.end},
          {"layers", to_json(timeline.layers)},
          {"tracks", std::move(tracks)},
          {"operations", operations},
          {"vector_cycles", timeline.vector_cycles},
          {"dram_reads", to_json(dram_traffic(timeline.tracks, isa::Direction::kMm2s))},
          {"dram_writes", to_json(dram_traffic(timeline.tracks, isa::Direction::kS2mm))},
          {"memory_tile_bytes", to_json(timeline.memory_tile_bytes)},
          {"dram_bytes", to_json(timeline.dram_bytes)},
          {"host_bytes", to_json(timeline.host_bytes)}};
}

// Inside a script element only `<` can start anything but text.
std::string as_script_content(const Json& json) {
  std::string text;
  for (const char c : json.dump(-1, ' ', false, Json::error_handler_t::replace)) {
    text += c == '<' ? "\\u003c" : std::string_view(&c, 1);
  }
  return text;
}

}  // namespace

std::string profile_page(std::string_view model, const Profile& by_layer, Timeline timeline) {
  emulator::coarsen(timeline.tracks, 0, kMostSlicesOnPage);
  const Json data = {{"model", model},
                     {"profile", profile_json(by_layer)},
                     {"array", to_json(by_layer.target)},
                     {"timeline", to_json(timeline)}};
  return std::string(kPageTemplate)
      .replace(kPageTemplate.find(kDataMark), kDataMark.size(), as_script_content(data));
}

}  // namespace tegula::report
