#include "target/switches.h"

#include <array>

namespace tegula {
namespace {

using enum Bundle;
using PortTable = std::array<PortCounts, kBundleCount>;

// clang-format off
//                              Core    DMA     FIFO    South   West    North   East    PLIO    NOC     Trace   Control
constexpr PortTable kAie1Core{{{2, 2}, {2, 2}, {2, 2}, {4, 6}, {4, 4}, {6, 4}, {4, 4}, {0, 0}, {0, 0}, {0, 2}, {1, 1}}};
constexpr PortTable kAie1Shim{{{0, 0}, {0, 0}, {2, 2}, {6, 8}, {4, 4}, {6, 4}, {4, 4}, {0, 0}, {0, 0}, {0, 1}, {1, 1}}};
constexpr PortTable kAie2Core{{{1, 1}, {2, 2}, {1, 1}, {4, 6}, {4, 4}, {6, 4}, {4, 4}, {0, 0}, {0, 0}, {0, 2}, {1, 1}}};
constexpr PortTable kAie2Mem {{{0, 0}, {6, 6}, {0, 0}, {4, 6}, {0, 0}, {6, 4}, {0, 0}, {0, 0}, {0, 0}, {0, 1}, {1, 1}}};
constexpr PortTable kAie2Shim{{{0, 0}, {0, 0}, {1, 1}, {6, 8}, {4, 4}, {6, 4}, {4, 4}, {0, 0}, {0, 0}, {0, 1}, {1, 1}}};
constexpr PortTable kShimMux {{{0, 0}, {2, 2}, {0, 0}, {8, 6}, {0, 0}, {0, 0}, {0, 0}, {6, 8}, {4, 4}, {0, 0}, {0, 0}}};
// clang-format on

// The switchbox's South ports that each shim DMA channel is wired to.
constexpr std::array<int, 2> kPortFedByDma = {3, 7};
constexpr std::array<int, 2> kPortFeedingDma = {2, 3};

PortCounts from(const PortTable& table, Bundle bundle) {
  const auto index = static_cast<size_t>(bundle);
  return index < table.size() ? table[index] : PortCounts{};
}

bool is_legal_in_core(Port in, Port out) {
  switch (in.bundle) {
    case kCore:
      return out.bundle != kCore;
    case kTileControl:
      return out.bundle != kTileControl && out.bundle != kDma;
    case kTrace:
      return out.bundle == kFifo || out.bundle == kSouth || out == Port{kDma, 0};
    case kDma:
    case kFifo:
    case kSouth:
    case kWest:
    case kNorth:
    case kEast:
    case kPlio:
    case kNoc:
      break;
  }
  return in.bundle != out.bundle || in == out;
}

bool is_legal_in_memory_tile(Port in, Port out) {
  const bool vertical = out.bundle == kSouth || out.bundle == kNorth;
  switch (in.bundle) {
    case kDma:
      return out.bundle != kDma || in == out;
    case kTileControl:
      return vertical || out == Port{kDma, 5};
    case kTrace:
      return out.bundle == kSouth || out == Port{kDma, 5};
    case kCore:
    case kFifo:
    case kSouth:
    case kWest:
    case kNorth:
    case kEast:
    case kPlio:
    case kNoc:
      break;
  }
  return !vertical || in.number == out.number;
}

bool is_legal_in_shim(Port in, Port out) {
  switch (in.bundle) {
    case kFifo:
    case kSouth:
      return true;
    case kTileControl:
      return out.bundle != kTileControl;
    case kTrace:
      return out.bundle == kFifo || out.bundle == kSouth || out == Port{kWest, 0} ||
             out == Port{kEast, 0};
    case kCore:
    case kDma:
    case kWest:
    case kNorth:
    case kEast:
    case kPlio:
    case kNoc:
      break;
  }
  return in.bundle != out.bundle || in == out;
}

bool is_legal_in_mux(Port in, Port out) {
  if (in.bundle == kDma) return out == Port{kSouth, kPortFedByDma[in.number]};
  if (out.bundle == kDma) return in == Port{kSouth, kPortFeedingDma[out.number]};
  return (in.bundle == kSouth) != (out.bundle == kSouth);
}

}  // namespace

std::string_view name_of(Bundle bundle) {
  constexpr std::array<std::string_view, kBundleCount> kNames = {
      "core", "dma", "fifo", "south", "west", "north", "east", "plio", "noc", "trace", "control"};
  const auto index = static_cast<size_t>(bundle);
  return index < kNames.size() ? kNames[index] : "unknown";
}

PortCounts switchbox_ports(const Target& target, Tile tile, Bundle bundle) {
  const TileKind kind = target.kind(tile);
  if ((bundle == kWest && tile.column == 0) ||
      (bundle == kEast && tile.column == target.columns - 1) ||
      (bundle == kNorth && tile.row == target.rows() - 1) ||
      (bundle == kTileControl && kind == TileKind::kShimPl)) {
    return {};
  }
  const bool aie1 = target.architecture == Architecture::kAie1;
  if (target.is_shim(tile)) return from(aie1 ? kAie1Shim : kAie2Shim, bundle);
  if (kind == TileKind::kMemory) return from(kAie2Mem, bundle);
  return from(aie1 ? kAie1Core : kAie2Core, bundle);
}

PortCounts shim_mux_ports(const Target& target, Tile tile, Bundle bundle) {
  return target.is_shim(tile) ? from(kShimMux, bundle) : PortCounts{};
}

bool is_legal_connection(const Target& target, SwitchPort input, Port output) {
  const auto ports = input.on_mux ? shim_mux_ports : switchbox_ports;
  const Port in = input.port;
  if (in.number < 0 || in.number >= ports(target, input.tile, in.bundle).inputs ||
      output.number < 0 || output.number >= ports(target, input.tile, output.bundle).outputs) {
    return false;
  }
  if (input.on_mux) return is_legal_in_mux(in, output);
  if (target.architecture == Architecture::kAie1) {
    return in.bundle != kTrace || output.bundle == kSouth;
  }
  if (target.is_shim(input.tile)) return is_legal_in_shim(in, output);
  return target.kind(input.tile) == TileKind::kMemory ? is_legal_in_memory_tile(in, output)
                                                      : is_legal_in_core(in, output);
}

std::optional<SwitchPort> wired_to(const Target& target, SwitchPort output) {
  const auto [column, row] = output.tile;
  const int number = output.port.number;
  switch (output.port.bundle) {
    case kSouth:
      if (target.is_shim(output.tile)) return SwitchPort{output.tile, !output.on_mux, output.port};
      return SwitchPort{{column, row - 1}, false, {kNorth, number}};
    case kNorth:
      return SwitchPort{{column, row + 1}, false, {kSouth, number}};
    case kWest:
      return SwitchPort{{column - 1, row}, false, {kEast, number}};
    case kEast:
      return SwitchPort{{column + 1, row}, false, {kWest, number}};
    case kCore:
    case kDma:
    case kFifo:
    case kPlio:
    case kNoc:
    case kTrace:
    case kTileControl:
      break;
  }
  return std::nullopt;
}

}  // namespace tegula
