#include <cmath>

#include "base/json.h"
#include "base/text.h"
#include "report/profile_files.h"

namespace tegula::report {
namespace {

using emulator::Slice;
using emulator::Time;
using emulator::Track;

// Perfetto shows each as a group of tracks.
enum Process : int { kLayers = 1, kMemory, kFirstOfTracks };

// By Track::Kind.
constexpr std::array<std::string_view, 5> kProcessNames = {"Sequencer", "Cores", "Shim DMA",
                                                           "Memory tile DMA", "Core DMA"};
constexpr std::array<std::string_view, 5> kCategories = {"sequencer", "core", "shim_dma",
                                                         "memory_tile_dma", "core_dma"};

struct Thread {
  int process;
  int number;
};

class Writer {
 public:
  explicit Writer(const Profile& profile) : clock_mhz_(profile.target.clock_mhz) {
    for (const ProfileRow& row : profile.rows) names_.push_back(quoted(row.name));
  }

  static std::string quoted(std::string_view text) {
    std::string json = Json(text).dump(-1, ' ', false, Json::error_handler_t::replace);
    // Perfetto takes a quote after any backslash for an escaped one, even after an escaped
    // backslash.
    for (size_t at = 0; (at = json.find('\\', at)) != std::string::npos; at += 2) {
      if (json[at + 1] == '\\') json.replace(at + 1, 1, "u005c");
    }
    return json;
  }

  void name_process(int process, std::string_view name) {
    add("M", {process, 0}, R"("name":"process_name","args":{{"name":{}}})", quoted(name));
    add("M", {process, 0}, R"("name":"process_sort_index","args":{{"sort_index":{}}})", process);
  }

  Thread add_thread(int process, std::string_view name) {
    const Thread thread{process, ++last_thread_};
    add("M", thread, R"("name":"thread_name","args":{{"name":{}}})", quoted(name));
    return thread;
  }

  void add_slice(Thread thread, std::string_view category, const Slice& slice,
                 std::string_view arguments) {
    const double begin = nanoseconds(slice.begin);
    add("X", thread, R"("name":{},"cat":"{}","ts":{:.3f},"dur":{:.3f},"args":{{"row":{},{}}})",
        names_[slice.owner], category, begin / 1000, (nanoseconds(slice.end) - begin) / 1000,
        slice.owner, arguments);
  }

  void add_counter(std::string_view name, std::string_view unit, const Series& series) {
    for (const auto& [time, value] : series) {
      add("C", {kMemory, 0}, R"("name":"{}","ts":{:.3f},"args":{{"{}":{:.10g}}})", name,
          nanoseconds(time) / 1000, unit, value);
    }
  }

  std::string build() const {
    return fmt::format("{{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n{}\n]}}\n", events_);
  }

 private:
  // Perfetto keeps whole nanoseconds. Rounding both ends alike keeps neighbours from overlapping.
  double nanoseconds(Time cycles) const { return std::round(1000 * cycles / clock_mhz_); }

  template <typename... Args>
  void add(std::string_view phase, Thread thread, fmt::format_string<Args...> fields,
           Args&&... values) {
    events_ += fmt::format(R"({}{{"ph":"{}","pid":{},"tid":{},{}}})", events_.empty() ? "" : ",\n",
                           phase, thread.process, thread.number,
                           fmt::format(fields, std::forward<Args>(values)...));
  }

  double clock_mhz_;
  std::vector<std::string> names_;
  int last_thread_ = 100;  // Past the processes, whose own numbers stand for their main threads.
  std::string events_;
};

void add_layers(Writer& writer, const Profile& profile, const Timeline& timeline) {
  writer.name_process(kLayers, "Layers");
  std::map<const Backend*, Thread> threads;
  for (const Slice& slice : timeline.layers) {
    const ProfileRow& row = profile.rows[slice.owner];
    const bool is_emulated = row.backend->traits().is_emulated;
    if (!threads.contains(row.backend)) {
      threads[row.backend] = writer.add_thread(
          kLayers,
          fmt::format("{} ({})", row.backend->name(), is_emulated ? "emulated" : "measured"));
    }
    writer.add_slice(threads[row.backend], "layer", slice,
                     fmt::format(R"("op":{},"emulated":{},"cycles":{:.0f})", Writer::quoted(row.op),
                                 is_emulated, is_emulated ? slice.busy : 0));
  }
}

void add_tracks(Writer& writer, const Timeline& timeline) {
  int named = 0;
  for (const auto& [track, slices] : timeline.tracks) {
    const auto kind = static_cast<size_t>(track.kind);
    const int process = kFirstOfTracks + static_cast<int>(kind);
    if (std::exchange(named, process) != process) {
      writer.name_process(process, fmt::format("{} (emulated)", kProcessNames[kind]));
    }
    const Thread thread = writer.add_thread(process, name_of(track));
    for (const Slice& slice : slices) {
      writer.add_slice(
          thread, kCategories[kind], slice,
          fmt::format(R"("busy_cycles":{:.1f},"{}":{})", slice.busy,
                      track.kind == Track::Kind::kCore ? "macs" : "bytes", slice.amount));
    }
  }
}

}  // namespace

std::string profile_trace(const Profile& by_layer, const Timeline& timeline) {
  Writer writer(by_layer);
  add_layers(writer, by_layer, timeline);
  add_tracks(writer, timeline);
  writer.name_process(kMemory, "Memory");
  writer.add_counter("DRAM reads", "bytes per cycle",
                     dram_traffic(timeline.tracks, isa::Direction::kMm2s));
  writer.add_counter("DRAM writes", "bytes per cycle",
                     dram_traffic(timeline.tracks, isa::Direction::kS2mm));
  writer.add_counter("Live in memory tiles", "bytes", timeline.memory_tile_bytes);
  writer.add_counter("Live in DRAM", "bytes", timeline.dram_bytes);
  writer.add_counter("Live on the host", "bytes", timeline.host_bytes);
  return writer.build();
}

}  // namespace tegula::report
