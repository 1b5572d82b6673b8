#include "emulator/array.h"

namespace tegula::emulator {
namespace {

int64_t total_bytes(std::span<const DramRange> regions) {
  int64_t bytes = 0;
  for (const DramRange& region : regions) bytes += region.bytes;
  return bytes;
}

}  // namespace

Array::Array(const Target& device, std::vector<DramRange> dram_regions, size_t instructions,
             const Recording* recording)
    : target(device),
      regions(std::move(dram_regions)),
      dram_reads{device.timing.dram_bytes_per_cycle},
      dram_writes{device.timing.dram_bytes_per_cycle},
      ledger(instructions),
      watchdog(total_bytes(regions)),
      tiles_(device.columns * device.rows()) {
  if (recording != nullptr) tracer.emplace(device, instructions, recording->most_slices);
}

TileState& Array::tile(Tile position) {
  std::unique_ptr<TileState>& state = tiles_[position.column * target.rows() + position.row];
  if (state) return *state;
  state = std::make_unique<TileState>();
  if (!target.is_shim(position))
    state->memory.emplace(describe(position), target.memory_bytes(position));
  if (target.kind(position) == TileKind::kCore) state->memory->track_owners();
  state->reads.capacity = state->writes.capacity = target.timing.memory_tile_bytes_per_cycle;
  const TileLimits& limits = target.limits(position);
  for (int number = 0; number < limits.locks; ++number) {
    state->locks.emplace_back(events, position, number, target.max_lock_value);
  }
  state->descriptors.resize(limits.descriptors);
  return *state;
}

Channel& Array::channel(isa::ChannelId id) {
  return tile(id.tile).channels.try_emplace(id, *this, id).first->second;
}

void Array::connect(const isa::Route& route) {
  connections_.emplace(route.input, route.output);
  switches_changed_ = true;
}

// Each output has one source, so the connections from a channel form a tree. A route may wind
// through every port of the array, which is too deep to recurse.
void Array::trace(SwitchPort source, Circuit& circuit) {
  std::vector<std::pair<SwitchPort, Time>> outputs;
  const auto enter = [&](SwitchPort input, Time latency) {
    auto [first, last] = connections_.equal_range(input);
    if (first == last) circuit.add_loose_end(input);
    while (last != first)
      outputs.push_back({{input.tile, input.on_mux, (--last)->second}, latency});
  };
  for (enter(source, 0); !outputs.empty();) {
    const auto [output, latency] = outputs.back();
    outputs.pop_back();
    const std::optional<SwitchPort> next = wired_to(target, output);
    const bool local = !next || next->tile == output.tile;
    const int64_t crossing =
        local ? target.timing.switch_local_cycles : target.timing.switch_neighbour_cycles;
    const Time arrival = latency + static_cast<Time>(output.on_mux ? 0 : crossing);
    if (next) {
      enter(*next, arrival);
    } else if (output.port.bundle == Bundle::kDma) {
      circuit.add_sink(channel({output.tile, isa::Direction::kS2mm, output.port.number}), arrival);
    } else {
      circuit.add_loose_end(output);
    }
  }
}

void Array::update_circuits() {
  if (!std::exchange(switches_changed_, false)) return;
  watchdog.spend(Watchdog::kStepsPerEvent * std::ssize(connections_));
  for (auto at = connections_.begin(); at != connections_.end();
       at = connections_.upper_bound(at->first)) {
    const SwitchPort input = at->first;
    if (input.port.bundle != Bundle::kDma) continue;
    const isa::ChannelId source{input.tile, isa::Direction::kMm2s, input.port.number};
    Circuit& circuit = circuits_.try_emplace(source, *this, channel(source)).first->second;
    circuit.clear_sinks();
    trace(input, circuit);
    circuit.try_start();
  }
}

}  // namespace tegula::emulator
