#include "embedded/kernels/packed_table.h"

#include <algorithm>
#include <bit>

#include "backends/mcu/lowering.h"

namespace tegula::mcu {
namespace {

// The best line through a block is looked for this far from the one through its ends.
constexpr int32_t kMostRiseCorrection = 12;

int32_t on_line(int32_t rise, int32_t within) { return (rise * within + TG_TABLE_BLOCK / 2) >> 7; }

// What the kernel needs for each of its inputs, in whole blocks, with the mirror and the shift set.
std::vector<int32_t> entries_of(std::span<const int16_t> table, tg_packed_table& op) {
  const auto at = [&](int32_t x) -> int32_t { return table[static_cast<uint16_t>(x)]; };
  op.mirror = at(1) + at(-1);
  op.is_mirrored = 1;
  for (int32_t x = 2; x <= INT16_MAX; ++x)
    op.is_mirrored &= static_cast<int32_t>(at(x) + at(-x) == op.mirror);
  std::vector<int32_t> entries;
  for (int32_t x = op.is_mirrored != 0 ? 0 : INT16_MIN; x <= INT16_MAX; ++x)
    entries.push_back(at(x));
  if (op.is_mirrored != 0) entries.insert(entries.end(), TG_TABLE_BLOCK, op.mirror - at(INT16_MIN));
  // A function that was computed with fewer bits has only multiples, apart from where it saturates.
  uint32_t bits = 1 << 8;
  for (const int32_t entry : entries) bits |= entry == INT16_MAX ? 0 : entry;
  op.shift = std::countr_zero(bits);
  op.most = op.shift > 0 ? INT16_MAX : INT32_MAX;
  for (int32_t& entry : entries) entry = (entry + (1 << op.shift) - 1) >> op.shift;
  return entries;
}

// The least and the most by which the block lies above a line through 0.
std::pair<int32_t, int32_t> rests_of(std::span<const int32_t> block, int32_t rise) {
  std::pair<int32_t, int32_t> range{INT32_MAX, INT32_MIN};
  for (int32_t i = 0; i < TG_TABLE_BLOCK; ++i) {
    const int32_t rest = block[i] - on_line(rise, i);
    range = {std::min(range.first, rest), std::max(range.second, rest)};
  }
  return range;
}

// The parameters, and then the kernel's table. Empty if it cannot be packed.
Bytes packed(std::span<const int16_t> table) {
  tg_packed_table op{};
  const std::vector<int32_t> entries = entries_of(table, op);
  op.blocks = narrow(std::ssize(entries) / TG_TABLE_BLOCK);
  std::vector<tg_table_block> blocks;
  std::vector<uint8_t> rests;
  for (size_t first = 0; first < entries.size(); first += TG_TABLE_BLOCK) {
    const std::span block = std::span(entries).subspan(first, TG_TABLE_BLOCK);
    const auto spread = [&](int32_t rise) {
      const auto [least, most] = rests_of(block, rise);
      return static_cast<uint32_t>(most - least);
    };
    const int32_t chord = (block.back() - block.front()) * TG_TABLE_BLOCK / (TG_TABLE_BLOCK - 1);
    int32_t rise = chord;
    uint32_t least_spread = spread(rise);
    for (int32_t other = chord - kMostRiseCorrection;
         other <= chord + kMostRiseCorrection && least_spread > 0; ++other) {
      if (const uint32_t own = spread(other); own < least_spread) rise = other, least_spread = own;
    }
    const auto bits = static_cast<int32_t>(std::bit_width(least_spread));
    if (bits > TG_MOST_REST_BITS || rise != static_cast<int16_t>(rise)) return {};
    const int32_t base = rests_of(block, rise).first;
    const size_t start = rests.size();
    blocks.push_back({static_cast<int16_t>(base), static_cast<int16_t>(rise),
                      static_cast<uint16_t>(start / 16)});
    rests.resize(start + TG_TABLE_BLOCK / 8 * static_cast<size_t>(bits));
    for (int32_t bit = 0; bit < TG_TABLE_BLOCK * bits; ++bit) {
      const int32_t rest = block[bit / bits] - on_line(rise, bit / bits) - base;
      rests[start + bit / 8] |= (rest >> bit % bits & 1) << bit % 8;
    }
  }
  blocks.push_back({0, 0, static_cast<uint16_t>(rests.size() / 16)});
  std::vector<uint8_t> all;
  append_bytes(all, op);
  for (const tg_table_block& block : blocks) append_bytes(all, block);
  all.insert(all.end(), rests.begin(), rests.end());
  all.resize(all.size() + 2);  // A rest of no bits is read too.

  // A base past int16 wraps, which is harmless only without a shift. Rather than reason, try it.
  std::vector<int16_t> values(table.size());
  for (size_t i = 0; i < values.size(); ++i) values[i] = static_cast<int16_t>(i);
  op.count = narrow(std::ssize(values));
  tg_look_up_packed(&op, values.data(), reinterpret_cast<const tg_table_block*>(&all[sizeof op]),
                    values.data());
  return std::ranges::equal(values, table) ? Bytes(std::move(all)) : Bytes();
}

}  // namespace

std::optional<Call> packed_lookup(const Site& site) {
  const Constant& table = site.input(1).data;
  if (site.input().type != DType::kInt16 || site.output().type != DType::kInt16)
    return std::nullopt;
  const std::span<const int16_t> values = table.as<int16_t>();
  const Bytes all = table.form({"mcu packed table", {}}, [&] { return packed(values); });
  if (all.empty()) return std::nullopt;
  auto op = load_unaligned<tg_packed_table>(all.data());
  op.count = narrow(site.output().elements());
  return Call{
      TG_KERNEL_IN("packed_table.h", tg_look_up_packed),
      {parameters(op), site.in(), constant(all.share(all.span().subspan(sizeof op))), site.out()}};
}

}  // namespace tegula::mcu
