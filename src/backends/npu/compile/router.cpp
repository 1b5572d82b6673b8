#include "backends/npu/compile/router.h"

namespace tegula::npu {

Status Router::connect(isa::ChannelId source, std::span<const isa::ChannelId> sinks) {
  std::vector<SwitchPort> tree = {dma_port(target_, source.tile, source.number)};
  for (const isa::ChannelId sink : sinks) {
    if (!extend(tree, dma_port(target_, sink.tile, sink.number))) {
      return fail("the switches have no free path from {} to {}", describe(source), describe(sink));
    }
  }
  return {};
}

// Breadth first, from all the inputs that already carry the stream.
bool Router::extend(std::vector<SwitchPort>& tree, SwitchPort goal) {
  struct Hop {
    SwitchPort input;
    size_t previous;
    Port previous_output;
  };
  const size_t roots = tree.size();
  std::vector<Hop> hops;
  for (const SwitchPort input : tree) hops.push_back({input});
  std::set<SwitchPort> seen(tree.begin(), tree.end());

  for (size_t at = 0; at < hops.size(); ++at) {
    const SwitchPort input = hops[at].input;
    if (input.tile == goal.tile && input.on_mux == goal.on_mux &&
        is_legal_connection(target_, input, goal.port)) {
      for (Port output = goal.port;; output = hops[at].previous_output, at = hops[at].previous) {
        const SwitchPort from = hops[at].input;
        routes_.push_back({from, output});
        taken_outputs_.insert({from.tile, from.on_mux, output});
        if (at < roots) return true;
        tree.push_back(from);
      }
    }
    const auto ports = input.on_mux ? shim_mux_ports : switchbox_ports;
    for (const Bundle bundle : {Bundle::kNorth, Bundle::kSouth, Bundle::kEast, Bundle::kWest}) {
      if (bundle == Bundle::kNorth && input.tile.row == top_row_) continue;
      for (int number = 0; number < ports(target_, input.tile, bundle).outputs; ++number) {
        const SwitchPort output{input.tile, input.on_mux, {bundle, number}};
        if (!is_legal_connection(target_, input, output.port)) continue;
        const SwitchPort next = *wired_to(target_, output);
        if (!taken_outputs_.contains(output) && seen.insert(next).second) {
          hops.push_back({next, at, output.port});
        }
      }
    }
  }
  return false;
}

}  // namespace tegula::npu
