#include "backends/npu/layer_map.h"

namespace tegula {
namespace {

// The map is 32-bit words: its size in bytes, its entry count, then the entries.
struct Pair {
  uint32_t first;
  uint32_t second;
};

}  // namespace

Bytes encode_layer_map(const LayerMap& map) {
  std::vector<Pair> pairs(1);
  for (uint32_t instruction = 0; instruction < map.size(); ++instruction) {
    if (map[instruction]) pairs.push_back({instruction, *map[instruction]});
  }
  pairs[0] = {static_cast<uint32_t>(pairs.size() * sizeof(Pair)),
              static_cast<uint32_t>(pairs.size() - 1)};
  return Bytes(std::move(pairs));
}

Result<LayerMap> decode_layer_map(ByteSpan bytes, size_t instructions, size_t layers) {
  if (bytes.empty()) return fail("the layer map is missing");
  if (bytes.size() < sizeof(Pair)) {
    return fail("the layer map has the wrong size: {} bytes cannot hold its header", bytes.size());
  }
  const auto [size, entries] = load_unaligned<Pair>(bytes.data());
  if (size != bytes.size() || size != (uint64_t{entries} + 1) * sizeof(Pair)) {
    return fail("the layer map has the wrong size: it has {} bytes, but claims {} with {} entries",
                bytes.size(), size, entries);
  }
  LayerMap map(instructions);
  for (size_t entry = 0; entry < entries; ++entry) {
    const auto [instruction, layer] = load_unaligned<Pair>(&bytes[(entry + 1) * sizeof(Pair)]);
    if (instruction >= instructions || map[instruction]) {
      return fail("the layer map has a bad instruction index: entry {} names instruction {}{}",
                  entry, instruction,
                  instruction < instructions ? " again" : fmt::format(" of {}", instructions));
    }
    if (layer >= layers && layer != kSetUpLayer) {
      return fail("the layer map has a bad layer index: entry {} names layer {} of {}", entry,
                  layer, layers);
    }
    map[instruction] = layer;
  }
  return map;
}

}  // namespace tegula
