#include "ethos/weight_encoder.h"

#include <algorithm>
#include <array>
#include <bit>

#include "base/arithmetic.h"
#include "ethos/weight_format.h"

namespace tegula::ethos {
namespace {

// A stream gets a new palette after about so many weights.
constexpr int64_t kSectionWeights = 1 << 14;
// Slices start at multiples of so many indices.
constexpr int64_t kGroup = 32;
// A slice's header, and the room that its last chunk wastes.
constexpr int32_t kSliceBits = 34;
// The hardware takes no larger one.
constexpr uint32_t kMostQuotient = 31;
constexpr int32_t kImpossible = 1 << 15;

// Ways to code an index: each width, each width with truncation, and uncompressed.
constexpr int kWidths = weight_format::kWidestRemainder + 1;
constexpr int kUncompressedWay = 2 * kWidths;
using BitsByWay = std::array<int32_t, 16>;

class BitWriter {
 public:
  void put(uint32_t value, uint32_t count) {
    pending_ |= uint64_t{value & ((1U << count) - 1)} << used_;
    for (used_ += count; used_ >= 8; used_ -= 8, pending_ >>= 8)
      bytes_.push_back(static_cast<uint8_t>(pending_));
  }

  std::vector<uint8_t> finish() && {
    put(weight_format::kEndOfStream, 3);
    put(0xFF, (8 - used_) % 8);
    bytes_.resize(round_up(std::ssize(bytes_), 16), 0xFF);
    return std::move(bytes_);
  }

 private:
  std::vector<uint8_t> bytes_;
  uint64_t pending_ = 0;
  uint32_t used_ = 0;
};

uint16_t code_of(int16_t weight) {
  return static_cast<uint16_t>(2 * std::abs(weight) + (weight < 0 ? 1 : 0));
}

struct Slice {
  Interval indices;
  int way = 0;
  uint32_t run_width = weight_format::kNoRuns;
};

// Weights that share a palette, coded in one of the format's manners.
class Section {
 public:
  Section(std::span<const int16_t> weights, bool has_runs) : has_runs_(has_runs), runs_(1) {
    for (const int16_t weight : weights) {
      if (has_runs && weight == 0) {
        ++runs_.back();
      } else {
        codes_.push_back(code_of(weight));
        if (has_runs) runs_.push_back(0);
      }
    }
    // A slice needs an index, so one of the zeros has to be that.
    if (codes_.empty()) codes_ = {0}, runs_ = {runs_[0] - 1, 0};
    choose_palette();
    choose_slices();
  }

  int64_t bits() const { return bits_; }

  void write(BitWriter& out) const {
    for (const Slice& slice : slices_) {
      const bool is_first = slice.indices.begin == 0;
      out.put(slice.run_width, 3);
      out.put(static_cast<uint32_t>(slice.indices.size() - 1), 15);
      out.put(slice.way == kUncompressedWay ? weight_format::kUncompressed : slice.way % kWidths,
              3);
      out.put(slice.way / kWidths == 1 ? 1 : 0, 1);
      out.put(is_first ? 1 : 0, 1);
      if (is_first) write_palette(out);
      write_chunks(slice, out);
    }
  }

 private:
  uint32_t uncompressed_width() const {
    return palette_.empty() ? palette_bits_ : std::bit_width(palette_.size() - 1);
  }

  BitsByWay bits_for(uint32_t index) const {
    BitsByWay bits;
    bits.fill(kImpossible);
    for (int width = 0; width < kWidths; ++width) {
      const auto quotient = static_cast<int32_t>(index >> width);
      if (index >> width <= kMostQuotient) bits[width] = quotient + 1 + width;
      if (quotient <= 2) bits[kWidths + width] = std::min(quotient + 1, 2) + width;
    }
    if (index >> uncompressed_width() == 0)
      bits[kUncompressedWay] = static_cast<int32_t>(uncompressed_width());
    return bits;
  }

  // The commonest codes get the smallest indices, unless that would not repay listing them.
  void choose_palette() {
    std::array<int32_t, 512> counts{};
    for (const uint16_t code : codes_) ++counts[code];
    std::vector<uint32_t> used;
    for (uint32_t code = 0; code < counts.size(); ++code) {
      if (counts[code] > 0) used.push_back(code);
    }
    std::vector<uint32_t> commonest = used;
    std::ranges::stable_sort(commonest, std::greater(),
                             [&](uint32_t code) { return counts[code]; });
    commonest.resize(std::clamp<size_t>(used.size(), 2, weight_format::kLargestPalette), used[0]);
    const auto bits_with = [&](const std::vector<uint32_t>& palette) -> int64_t {
      if (!adopt(palette, used)) return INT64_MAX;
      std::array<int64_t, 16> sums{};
      for (const uint32_t code : used) {
        const BitsByWay bits = bits_for(indices_[code]);
        for (size_t way = 0; way < sums.size(); ++way)
          sums[way] += int64_t{counts[code]} * bits[way];
      }
      return std::ranges::min(sums) + std::ssize(palette) * palette_bits_;
    };
    const int64_t with_none = bits_with({});
    if (bits_with(commonest) >= with_none) adopt({}, used);
    bits_by_code_.resize(used.back() + 1);
    for (const uint32_t code : used) bits_by_code_[code] = bits_for(indices_[code]);
  }

  // Gives whether every code then has an index.
  bool adopt(const std::vector<uint32_t>& palette, std::span<const uint32_t> used) {
    palette_ = palette;
    const auto first = std::ranges::find_if(
        used, [&](uint32_t code) { return std::ranges::count(palette, code) == 0; });
    first_direct_ = first == used.end() ? 0 : std::min(*first, 31U);
    for (const uint32_t code : used)
      indices_[code] = code - first_direct_ + static_cast<uint32_t>(palette.size());
    for (auto i = static_cast<uint32_t>(palette.size()); i-- > 0;) indices_[palette[i]] = i;
    palette_bits_ = std::max<uint32_t>(
        std::bit_width(palette.empty() ? indices_[used.back()] : std::ranges::max(palette)), 2);
    return std::ranges::all_of(
        used, [&](uint32_t code) { return indices_[code] <= weight_format::kMostIndex; });
  }

  std::span<const uint32_t> runs_of(Interval indices) const {
    const int64_t first = indices.begin == 0 ? 0 : indices.begin + 1;
    return has_runs_ ? std::span(runs_).subspan(first, indices.end + 1 - first)
                     : std::span<const uint32_t>();
  }

  // The shortest path through the groups, where each change of way costs a slice.
  void choose_slices() {
    const int64_t groups = divide_up(std::ssize(codes_), kGroup);
    std::vector<std::array<uint8_t, 16>> ways_before(groups);
    BitsByWay totals{};
    for (int64_t group = 0; group < groups; ++group) {
      const auto best = static_cast<uint8_t>(std::ranges::min_element(totals) - totals.begin());
      const int32_t changing = totals[best] + kSliceBits;
      for (size_t way = 0; way < totals.size(); ++way) {
        ways_before[group][way] = changing < totals[way] ? best : static_cast<uint8_t>(way);
        totals[way] = std::min(totals[way], changing);
      }
      for (int64_t i = group * kGroup; i < std::min((group + 1) * kGroup, std::ssize(codes_));
           ++i) {
        const BitsByWay& bits = bits_by_code_[codes_[i]];
        for (size_t way = 0; way < totals.size(); ++way) totals[way] += bits[way];
      }
    }
    int way = static_cast<int>(std::ranges::min_element(totals) - totals.begin());
    bits_ = totals[way] + std::ssize(palette_) * palette_bits_;
    for (int64_t group = groups; group-- > 0; way = ways_before[group][way]) {
      if (slices_.empty() || slices_.back().way != way)
        slices_.push_back({{0, std::min((group + 1) * kGroup, std::ssize(codes_))}, way});
      slices_.back().indices.begin = group * kGroup;
    }
    std::ranges::reverse(slices_);
    for (Slice& slice : slices_) bits_ += has_runs_ ? choose_run_width(slice) : 0;
  }

  int64_t choose_run_width(Slice& slice) const {
    std::array<int64_t, weight_format::kWidestRunRemainder + 1> bits{};
    for (const uint32_t run : runs_of(slice.indices)) {
      for (uint32_t width = 0; width < bits.size(); ++width)
        bits[width] += (run >> width) + 1 + width;
    }
    slice.run_width = static_cast<uint32_t>(std::ranges::min_element(bits) - bits.begin());
    return bits[slice.run_width];
  }

  void write_palette(BitWriter& out) const {
    out.put(first_direct_, 5);
    out.put(palette_.empty() ? 0 : static_cast<uint32_t>(palette_.size() - 1), 5);
    out.put(palette_bits_ - 2, 3);
    for (const uint32_t code : palette_) out.put(code, palette_bits_);
  }

  // Gives a list's quotients a place at a time. Past its end they are 0, which a decoder counts
  // too.
  struct Quotients {
    std::span<const uint32_t> values;
    uint32_t width = 0;
    int64_t done = 0;
    int64_t whole = 0;
    uint32_t given = 0;

    bool has_more() const { return done < std::ssize(values); }
    uint32_t next(uint32_t most, bool always_ends) {
      const uint32_t steps = has_more() ? std::min((values[done] >> width) - given, most) : 0;
      given += steps;
      if (steps < most || always_ends) ++done, given = 0;
      return steps;
    }
    void write_remainders(int64_t end, BitWriter& out) {
      for (; whole < std::min(end, std::ssize(values)); ++whole) out.put(values[whole], width);
    }
  };

  void write_chunks(const Slice& slice, BitWriter& out) const {
    std::vector<uint32_t> values;
    for (int64_t i = slice.indices.begin; i < slice.indices.end; ++i)
      values.push_back(indices_[codes_[i]]);
    const bool is_uncompressed = slice.way == kUncompressedWay;
    Quotients indices{values, is_uncompressed ? uncompressed_width() : slice.way % kWidths};
    Quotients runs{runs_of(slice.indices), slice.run_width};
    const int places = weight_format::places_for_indices(is_uncompressed, indices.width);
    for (bool goes_on = true; goes_on;) {
      const int64_t earlier_indices = indices.done;
      const int64_t earlier_runs = runs.done;
      const int64_t ahead = has_runs_ ? indices.done - runs.done : 0;
      const bool has_indices = indices.has_more() && weight_format::takes_indices(ahead);
      const bool has_runs = runs.has_more() && weight_format::takes_runs(ahead);
      uint32_t firsts = 0;
      uint32_t seconds = 0;
      for (int i = 0; has_indices && i < places; ++i) {
        const uint32_t steps = indices.next(2, slice.way >= kWidths);
        seconds |= steps / 2 << std::popcount(firsts);
        firsts |= std::min(steps, 1U) << i;
      }
      if (has_indices && !is_uncompressed) out.put(firsts, places);
      for (int i = 0; has_runs && i < weight_format::places_for_runs(runs.width); ++i)
        out.put(runs.next(1, false), 1);
      out.put(seconds, std::popcount(firsts));
      indices.write_remainders(earlier_indices, out);
      runs.write_remainders(earlier_runs, out);
      goes_on = has_indices || has_runs;
    }
  }

  bool has_runs_;
  std::vector<uint16_t> codes_;
  std::vector<uint32_t> runs_;  // Before the first code, and after each.
  std::vector<uint32_t> palette_;
  uint32_t palette_bits_ = 2;
  uint32_t first_direct_ = 0;
  std::array<uint32_t, 512> indices_{};  // By code.
  std::vector<BitsByWay> bits_by_code_;
  std::vector<Slice> slices_;
  int64_t bits_ = 0;
};

}  // namespace

std::vector<uint8_t> encode_weights(std::span<const int16_t> weights) {
  static_assert(kSectionWeights < weight_format::kLongestSlice);
  BitWriter out;
  const int64_t sections = divide_up(std::ssize(weights), kSectionWeights);
  for (int64_t i = 0; i < sections; ++i) {
    const Interval share = even_share(std::ssize(weights), sections, i);
    const std::span part = weights.subspan(share.begin, share.size());
    Section section(part, false);
    // A run takes a bit even if it is empty, so runs pay only where zeros are common.
    if (8 * std::ranges::count(part, 0) > share.size()) {
      if (Section with_runs(part, true); with_runs.bits() < section.bits())
        section = std::move(with_runs);
    }
    section.write(out);
  }
  return std::move(out).finish();
}

}  // namespace tegula::ethos
