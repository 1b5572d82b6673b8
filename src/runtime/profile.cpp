#include "runtime/profile.h"

#include <algorithm>
#include <map>

#include "isa/disassemble.h"
#include "package/layer_map.h"
#include "runtime/explanation.h"
#include "runtime/roofline.h"

namespace tegula {
namespace {

struct Subject {
  const ShapeGroup& group;
  const Target& target;
  Backend first_backend;
};

// An instruction or a host layer, with what folding needs to know about it.
struct Entry {
  ProfileRow row;
  std::optional<LayerId> layer;
  std::optional<isa::ChannelId> channel;
  tg_npu_counters raw{};
};

struct Entries {
  std::vector<Entry> entries;
  std::vector<std::string> map_errors;
};

ProfileRow row_for(const Graph& graph, LayerId layer, Backend backend) {
  const Layer own = layer == kSetUpLayer ? Layer{"(array set-up)", "SET_UP"} : graph.layers[layer];
  return {.name = own.name, .op = own.op, .backend = backend, .layer = layer};
}

void add_host_layers(const Subject& subject, const Partition& partition,
                     const Measurement& measurement, std::span<const uint64_t> macs,
                     std::vector<Entry>& entries) {
  for (int64_t i = 0; i < partition.nodes.size(); ++i) {
    const LayerId layer = subject.group.graph.nodes[partition.nodes.begin + i].layer;
    if (entries.empty() || entries.back().layer != layer) {
      entries.push_back({row_for(subject.group.graph, layer, partition.backend), layer});
      entries.back().row.counters.macs = macs[layer];
    }
    entries.back().row.counters.milliseconds += measurement.node_milliseconds[i];
  }
}

Entry transfer(std::string name, double milliseconds) {
  return {{std::move(name),
           std::string(kTransferOp),
           Backend::kOpenCl,
           {.milliseconds = milliseconds}}};
}

Status add_instructions(const Subject& subject, const NpuProgram& program,
                        const Measurement& measurement, Entries& all) {
  TG_ASSIGN(const isa::DecodedProgram decoded, isa::decode(program.control_program()));
  const size_t count = decoded.instructions.size();
  Result<LayerMap> map =
      decode_layer_map(program.layer_map.span(), count, subject.group.graph.layers.size());
  if (!map) {
    all.map_errors.push_back(map.error().message);
    map = LayerMap(count);
  }
  for (size_t i = 0; i < count; ++i) {
    const tg_npu_counters& raw = measurement.instructions[i];
    Entry entry{.layer = (*map)[i], .raw = raw};
    const std::string text = isa::disassemble(decoded.instructions[i]);
    entry.row = entry.layer ? row_for(subject.group.graph, *entry.layer, Backend::kNpu)
                            : ProfileRow{fmt::format("(instruction {})", i),
                                         text.substr(0, text.find(' ')), Backend::kNpu};
    entry.row.instruction = text;
    entry.row.counters = {raw.macs,
                          raw.cycles,
                          raw.dram_read_bytes,
                          raw.dram_write_bytes,
                          raw.sram_read_bytes,
                          raw.sram_write_bytes};
    entry.row.counters.milliseconds =
        static_cast<double>(raw.cycles) / subject.target.timing.clock_mhz / 1000;
    if (const auto* queue = std::get_if<isa::Queue>(&decoded.instructions[i]))
      entry.channel = queue->channel;
    all.entries.push_back(std::move(entry));
  }
  return {};
}

// A bound belongs to a whole layer. Its longest instruction carries it, so that both views add up.
void add_bounds(const Subject& subject, std::vector<Entry>& entries) {
  const std::vector<uint64_t> bounds = bound_cycles_by_layer(subject.group, subject.target);
  std::vector<Counters*> longest(bounds.size());
  for (Entry& entry : entries) {
    if (!entry.layer || *entry.layer == kSetUpLayer) continue;
    Counters*& best = longest[*entry.layer];
    if (best == nullptr || best->running_cycles < entry.row.counters.running_cycles)
      best = &entry.row.counters;
  }
  for (size_t layer = 0; layer < bounds.size(); ++layer) {
    if (longest[layer] != nullptr) longest[layer]->bound_cycles = bounds[layer];
  }
}

Result<Entries> entries_of(const Subject& subject, std::span<const Measurement> measurements) {
  const std::vector<uint64_t> macs = macs_by_layer(subject.group.graph);
  Entries all;
  int visits = 0;
  for (size_t i = 0; i < measurements.size(); ++i) {
    const Partition& partition = subject.group.partitions[i];
    if (partition.backend == Backend::kNpu) {
      TG_TRY(add_instructions(subject, partition.program, measurements[i], all));
      continue;
    }
    const bool has_transfers = partition.backend == Backend::kOpenCl;
    if (has_transfers)
      all.entries.push_back(
          transfer(fmt::format("(to opencl {})", ++visits), measurements[i].upload_milliseconds));
    add_host_layers(subject, partition, measurements[i], macs, all.entries);
    if (has_transfers)
      all.entries.push_back(
          transfer(fmt::format("(from opencl {})", visits), measurements[i].download_milliseconds));
  }
  add_bounds(subject, all.entries);
  return all;
}

// How long each resource was busy for one layer. Channels work side by side, so the busiest counts.
class Load {
 public:
  void add(const Entry& entry) {
    control_ += entry.raw.control_cycles;
    ++instructions_;
    if (!entry.channel) return;
    by_channel_[*entry.channel].first += entry.raw.compute_cycles;
    by_channel_[*entry.channel].second += entry.raw.stream_cycles;
  }

  Busy busy() const {
    Busy busy{.control = control_, .instructions = instructions_};
    for (const auto& [channel, own] : by_channel_) {
      busy.compute = std::max(busy.compute, own.first);
      busy.streams = std::max(busy.streams, own.second);
    }
    return busy;
  }

 private:
  uint64_t control_ = 0;
  uint64_t instructions_ = 0;
  std::map<isa::ChannelId, std::pair<uint64_t, uint64_t>> by_channel_;
};

Profile with_total(const Subject& subject, std::vector<ProfileRow> rows) {
  Profile profile{.target = subject.target, .rows = std::move(rows)};
  for (const Partition& partition : subject.group.partitions) {
    profile.cores_used =
        std::max(profile.cores_used, partition.program.columns * partition.program.rows);
  }
  for (const ProfileRow& row : profile.rows) profile.total += row.counters;
  return profile;
}

Result<Profile> profile_by_instruction(const Subject& subject,
                                       std::span<const Measurement> measurements) {
  TG_ASSIGN(Entries all, entries_of(subject, measurements));
  std::vector<ProfileRow> rows;
  for (Entry& entry : all.entries) rows.push_back(std::move(entry.row));
  Profile profile = with_total(subject, std::move(rows));
  for (const std::string& error : all.map_errors)
    profile.notes.push_back(error + ", so instructions have no layer names");
  return profile;
}

Result<Profile> profile_by_layer(const Subject& subject,
                                 std::span<const Measurement> measurements) {
  TG_ASSIGN(const Entries all, entries_of(subject, measurements));
  if (!all.map_errors.empty()) {
    return fail("{}; compile the model again, or profile it with --by instruction",
                all.map_errors[0]);
  }
  const Graph& graph = subject.group.graph;
  const std::vector<Backend> backends = backends_by_layer(subject.group, subject.first_backend);
  std::vector<ProfileRow> rows;
  std::map<LayerId, std::pair<size_t, Load>> seen;
  const auto row_of = [&](LayerId layer, Backend backend) -> std::pair<size_t, Load>& {
    const auto [place, is_new] = seen.try_emplace(layer, rows.size(), Load());
    if (is_new) rows.push_back(row_for(graph, layer, backend));
    return place->second;
  };
  // A layer with no instruction of its own gets its row just before the next layer's.
  LayerId next = 0;
  const auto add_layers_before = [&](size_t end) {
    for (; next < end; ++next) {
      const size_t row = row_of(next, backends[next]).first;
      if (const auto host = graph.layers[next].fused_into)
        rows[row].fused_into = graph.layers[*host].name;
    }
  };
  for (const Entry& entry : all.entries) {
    if (!entry.layer) {
      rows.push_back(entry.row);
      continue;
    }
    if (*entry.layer != kSetUpLayer) add_layers_before(*entry.layer);
    auto& [row, load] = row_of(*entry.layer, entry.row.backend);
    rows[row].counters += entry.row.counters;
    load.add(entry);
  }
  add_layers_before(graph.layers.size());
  std::map<LayerId, std::span<const Node>> nodes;
  for (const Node& node : graph.nodes) {
    std::span<const Node>& own = nodes[node.layer];
    own = {own.empty() ? &node : own.data(), &node + 1};
  }
  for (const auto& [layer, place] : seen) {
    ProfileRow& row = rows[place.first];
    if (layer != kSetUpLayer) row.reason = subject.group.reasons[layer];
    explain(row, place.second.busy(), graph, nodes[layer], subject.target.timing);
  }
  return with_total(subject, std::move(rows));
}

}  // namespace

Counters& Counters::operator+=(const Counters& other) {
  macs += other.macs;
  running_cycles += other.running_cycles;
  dram_read_bytes += other.dram_read_bytes;
  dram_write_bytes += other.dram_write_bytes;
  sram_read_bytes += other.sram_read_bytes;
  sram_write_bytes += other.sram_write_bytes;
  bound_cycles += other.bound_cycles;
  milliseconds += other.milliseconds;
  return *this;
}

Result<Profile> make_profile(const Package& package, size_t group, const Target& target,
                             std::span<const std::vector<Measurement>> samples, ProfileRows kind) {
  const Subject subject{package.groups[group], target, package.backends.front()};
  const auto of_sample = kind == ProfileRows::kLayers ? profile_by_layer : profile_by_instruction;
  TG_ASSIGN(Profile profile, of_sample(subject, samples.front()));
  profile.kind = kind;
  for (const std::vector<Measurement>& sample : samples.subspan(1)) {
    TG_ASSIGN(const Profile more, of_sample(subject, sample));
    for (size_t i = 0; i < more.rows.size(); ++i) profile.rows[i].counters += more.rows[i].counters;
    profile.total += more.total;
  }
  return profile;
}

}  // namespace tegula
