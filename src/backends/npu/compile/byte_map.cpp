#include "backends/npu/compile/byte_map.h"

#include <algorithm>
#include <bit>

namespace tegula::npu {
namespace {

// A sum that takes nothing from its second input, and gives exactly the table's values.
std::optional<tg_binary> line_for(const ByteTable& table) {
  const auto entry = [&](int x) -> int32_t { return static_cast<int8_t>(table[x & 0xFF]); };
  const auto values = std::bit_cast<std::array<int8_t, 256>>(table);
  const auto [low, high] = std::ranges::minmax(values);
  // The least and the greatest offset with which a line of that slope rounds to every entry. The
  // clamp lets it pass the lowest and the highest.
  const auto offsets = [&, low = low, high = high](double slope) {
    std::pair range(-1e5, 1e5);
    for (int x = -128; x < 128; ++x) {
      const double exact = entry(x) - slope * x;
      if (entry(x) != low) range.first = std::max(range.first, exact - 0.5);
      if (entry(x) != high) range.second = std::min(range.second, exact + 0.5);
    }
    return range;
  };
  const auto room = [&](double slope) {
    const auto [least, greatest] = offsets(slope);
    return greatest - least;
  };
  // The room has one peak, so each round can drop a third of the slopes.
  double from = -256;
  for (double to = 256; to - from > 1e-8;) {
    const double third = (to - from) / 3;
    if (room(from + third) < room(to - third)) {
      from += third;
    } else {
      to -= third;
    }
  }
  const auto slope = static_cast<float>(from);
  const auto [least, greatest] = offsets(slope);
  const auto offset = static_cast<float>((least + greatest) / 2);
  const tg_binary rule{
      .kind = TG_BINARY_ADD,
      .rounding = TG_ROUND_FUSED,
      .fractions = {std::bit_cast<int32_t>(slope), 0, std::bit_cast<int32_t>(offset)},
      .low = low,
      .high = high};
  for (int x = -128; x < 128; ++x) {
    if (tg_binary_apply(&rule, rule.kind, x, x) != entry(x)) return std::nullopt;
  }
  return rule;
}

}  // namespace

ByteMap::ByteMap(const ByteTable& table) : table_(table) {
  for (size_t i = 0; i < table.size(); ++i) only_flips_ = only_flips_ && table[i] == (i ^ table[0]);
  if (!only_flips_) line_ = line_for(table);
}

ByteMap ByteMap::then(const ByteMap& other) const {
  ByteTable both = table_;
  for (uint8_t& entry : both) entry = other.table_[entry];
  return ByteMap(both);
}

isa::VectorOp ByteMap::work(uint32_t from, uint32_t to, uint32_t count, uint32_t table) const {
  if (only_flips_) return isa::Flip{from, to, count, table_[0]};
  if (line_) return isa::Binary{{from, from}, to, count, {}, *line_};
  return isa::Lookup{from, to, count, table};
}

}  // namespace tegula::npu
