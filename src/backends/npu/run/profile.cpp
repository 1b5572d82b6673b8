#include "backends/npu/run/profile.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "backends/npu/layer_map.h"
#include "backends/npu/program.h"
#include "backends/npu/run/explanation.h"
#include "backends/npu/run/roofline.h"
#include "embedded/npu_registers.h"
#include "isa/disassemble.h"

namespace tegula::npu {
namespace {

// How long each resource was busy for one layer. Channels work side by side, so the busiest counts.
class Load {
 public:
  void add(const tg_npu_counters& raw, const isa::Instruction& instruction) {
    control_ += raw.control_cycles;
    ++instructions_;
    const auto* queue = std::get_if<isa::Queue>(&instruction);
    if (queue == nullptr) return;
    by_channel_[queue->channel].first += raw.compute_cycles;
    by_channel_[queue->channel].second += raw.stream_cycles;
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

Counters counters_of(const tg_npu_counters& raw, const Target& target) {
  const auto real = [](uint64_t count) { return static_cast<double>(count); };
  const EnergyCosts& each = target.energy;
  const double energy =
      real(raw.macs) * each.mac_picojoules +
      real(raw.sram_read_bytes + raw.sram_write_bytes) * each.sram_byte_picojoules +
      real(raw.dram_read_bytes + raw.dram_write_bytes) * each.dram_byte_picojoules +
      real(raw.cycles) * real(target.cores()) * each.core_cycle_picojoules;
  return {real(raw.cycles) / target.timing.clock_mhz / 1000,
          {{counter::kMacs, raw.macs},
           {counter::kRunningCycles, raw.cycles},
           {counter::kDramReadBytes, raw.dram_read_bytes},
           {counter::kDramWriteBytes, raw.dram_write_bytes},
           {counter::kSramReadBytes, raw.sram_read_bytes},
           {counter::kSramWriteBytes, raw.sram_write_bytes},
           {counter::kEnergy, std::llround(std::min(energy, 0x1p62))}}};
}

// A layer whose cores have nothing to do for it was done with the layer that makes its last input,
// or if it is a copy, with the convolution or pool that reads it.
void find_hosts(const Graph& graph, Interval nodes, const std::set<LayerId>& busy,
                NpuProfile& profile) {
  std::map<TensorId, std::pair<int64_t, LayerId>> makers;  // When each was made, and by which.
  std::map<TensorId, LayerId> idle_copies;
  for (int64_t i = nodes.begin; i < nodes.end; ++i) {
    const Node& node = graph.nodes[i];
    std::optional<std::pair<int64_t, LayerId>> last;
    for (const TensorId id : node.inputs) {
      if (const auto maker = makers.find(id); maker != makers.end())
        last = std::max(last, std::optional(maker->second));
    }
    if (busy.contains(node.layer)) {
      last = {i, node.layer};
    } else if (last && !std::holds_alternative<Reshape>(node.op) &&
               !std::holds_alternative<StridedCopy>(node.op)) {
      profile.hosts[node.layer] = last->second;
    }
    if (last) makers[node.outputs[0]] = *last;
    if (std::holds_alternative<StridedCopy>(node.op) && !busy.contains(node.layer))
      idle_copies[node.outputs[0]] = node.layer;
    if (std::holds_alternative<Convolution>(node.op) || std::holds_alternative<Pool>(node.op)) {
      if (const auto copy = idle_copies.find(node.inputs[0]);
          copy != idle_copies.end() && busy.contains(node.layer))
        profile.hosts[copy->second] = node.layer;
    }
  }
}

// Cores also multiply for pixels that they discard, or that a neighbour makes too. That costs time
// and energy, but is no work of the model's. A fused layer's first instruction carries its MACs.
void keep_useful_macs(std::vector<uint64_t> left, NpuProfile& profile) {
  for (std::vector<ProfileRow>& rows : profile.instructions) {
    for (ProfileRow& row : rows) {
      if (!row.layer || *row.layer == kSetUpLayer) continue;
      uint64_t& macs = row.counters.counts.front().second;
      macs = std::min(profile.hosts.contains(*row.layer) ? UINT64_MAX : macs, left[*row.layer]);
      left[*row.layer] -= macs;
    }
  }
}

// A bound belongs to a whole layer. Its longest instruction carries it, so that both views add up.
void add_bounds(const ShapeGroup& group, const Target& target, NpuProfile& profile) {
  std::vector<uint64_t> bounds = bound_cycles_by_layer(group, target);
  for (const auto& [guest, host] : profile.hosts) bounds[host] += std::exchange(bounds[guest], 0);
  std::vector<Counters*> longest(bounds.size());
  for (std::vector<ProfileRow>& rows : profile.instructions) {
    for (ProfileRow& row : rows) {
      if (!row.layer || *row.layer == kSetUpLayer) continue;
      Counters*& best = longest[*row.layer];
      if (best == nullptr ||
          (*best)[counter::kRunningCycles] < row.counters[counter::kRunningCycles])
        best = &row.counters;
    }
  }
  for (size_t layer = 0; layer < bounds.size(); ++layer) {
    if (longest[layer] != nullptr) longest[layer]->add(counter::kBoundCycles, bounds[layer]);
  }
}

}  // namespace

Result<NpuProfile> profile_of(const ShapeGroup& group, const Target& target,
                              std::span<const Measurement> measurements) {
  const Graph& graph = group.graph;
  NpuProfile profile;
  std::map<LayerId, std::pair<Counters, Load>> layers;
  const std::vector<uint64_t> macs = macs_by_layer(graph);
  std::set<LayerId> busy;
  for (size_t index = 0; index < group.partitions.size(); ++index) {
    const Partition& partition = group.partitions[index];
    std::vector<ProfileRow>& rows = profile.instructions.emplace_back();
    if (partition.backend->as_npu() == nullptr) continue;
    TG_ASSIGN(const NpuProgram program, program_in(partition));
    TG_ASSIGN(const isa::DecodedProgram decoded, isa::decode(program.control_program()));
    profile.cores_used = std::max(profile.cores_used, program.columns * program.rows);
    const size_t count = decoded.instructions.size();
    Result<LayerMap> map = decode_layer_map(program.layer_map.span(), count, graph.layers.size());
    if (!map) {
      profile.problems.push_back(map.error().message);
      map = LayerMap(count);
    }

    for (size_t i = 0; i < count; ++i) {
      const auto raw = load_unaligned<tg_npu_counters>(
          &measurements[index].device_counters[i * sizeof(tg_npu_counters)]);
      const std::optional<LayerId> layer = (*map)[i];
      const std::string text = isa::disassemble(decoded.instructions[i]);
      ProfileRow& row =
          rows.emplace_back(layer ? row_for(graph, *layer, partition.backend)
                                  : ProfileRow{fmt::format("(instruction {})", i),
                                               text.substr(0, text.find(' ')), partition.backend});
      row.instruction = text;
      row.counters = counters_of(raw, target);
      if (!layer) continue;
      layers[*layer].first += row.counters;
      layers[*layer].second.add(raw, decoded.instructions[i]);
      if (*layer != kSetUpLayer && (macs[*layer] > 0 ? raw.macs : raw.compute_cycles) > 0)
        busy.insert(*layer);
    }
    find_hosts(graph, partition.nodes, busy, profile);
  }
  keep_useful_macs(macs, profile);
  add_bounds(group, target, profile);
  std::map<LayerId, std::span<const Node>> nodes = nodes_of_layers(graph);
  for (const auto& [layer, sums] : layers) {
    if (profile.hosts.contains(layer)) continue;
    profile.explanations[layer] =
        explain(layer, sums.first, sums.second.busy(), graph, nodes[layer], target.timing);
  }
  std::map<LayerId, int> guests;
  for (const auto& [guest, host] : profile.hosts) ++guests[host];
  for (const auto& [host, count] : guests) {
    profile.explanations[host].text +=
        fmt::format(" Its time includes {} fused layer{}.", count, count == 1 ? "" : "s");
  }
  return profile;
}

}  // namespace tegula::npu
