#include "ethos/weight_decoder.h"

#include <algorithm>
#include <optional>

#include "ethos/weight_format.h"

namespace tegula::ethos {
namespace {

namespace format = weight_format;

// The lowest bit comes first. Past the end there are zeros.
class BitReader {
 public:
  explicit BitReader(ByteSpan bytes) : bytes_(bytes) {}

  uint32_t take(uint32_t count) {
    uint32_t word = 0;
    for (size_t i = 0, first = at_ / 8; i < 3 && first + i < bytes_.size(); ++i)
      word |= bytes_[first + i] << 8 * i;
    word >>= at_ % 8;
    at_ += count;
    return word & ((1U << count) - 1);
  }
  void skip_to_byte() { at_ = (at_ + 7) / 8 * 8; }
  bool is_at_end() const { return at_ >= 8 * bytes_.size(); }
  bool is_past_end() const { return at_ > 8 * bytes_.size(); }

 private:
  ByteSpan bytes_;
  size_t at_ = 0;
};

// A list of Golomb-Rice codes, whose quotients come a chunk before their remainders.
struct Codes {
  int64_t wanted = 0;
  uint32_t width = 0;
  std::vector<uint32_t> values;
  size_t whole = 0;
  uint32_t carry = 0;

  bool needs_more() const { return std::ssize(values) < wanted; }
  void count(uint32_t steps, bool ends) {
    carry += steps;
    if (ends) values.push_back(std::exchange(carry, 0));
  }
  void finish(size_t end, BitReader& bits) {
    for (; whole < std::min<size_t>(end, wanted); ++whole)
      values[whole] = values[whole] << width | bits.take(width);
  }
};

class WeightDecoder {
 public:
  WeightDecoder(ByteSpan stream, int64_t count) : bits_(stream), count_(count) {}

  Result<std::vector<int16_t>> run() && {
    while (!bits_.is_at_end()) {
      if (const uint32_t run_width = bits_.take(3); run_width == format::kEndOfStream) {
        bits_.skip_to_byte();
        has_runs_.reset();
      } else if (!read_slice(run_width) || bits_.is_past_end()) {
        return fail("its weights are damaged, or more than the {} that it needs", count_);
      }
    }
    if (std::ssize(weights_) != count_)
      return fail("it has {} weights, and needs {}", weights_.size(), count_);
    return std::move(weights_);
  }

 private:
  void read_palette() {
    first_direct_ = bits_.take(5);
    const uint32_t size = bits_.take(5);
    palette_bits_ = bits_.take(3) + 2;
    palette_.resize(size == 0 ? 0 : size + 1);
    for (uint32_t& entry : palette_) entry = bits_.take(palette_bits_);
  }

  bool read_slice(uint32_t run_width) {
    const bool has_runs = run_width != format::kNoRuns;
    Codes indices{bits_.take(15) + 1};
    indices.width = bits_.take(3);
    const bool is_truncated = bits_.take(1) != 0;
    const bool has_palette = bits_.take(1) != 0;
    const bool is_uncompressed = indices.width == format::kUncompressed;
    if ((has_runs && run_width > format::kWidestRunRemainder) ||
        (!has_palette && has_runs_ != has_runs) ||
        (!is_uncompressed && indices.width > format::kWidestRemainder))
      return false;
    has_runs_ = has_runs;
    if (has_palette) read_palette();
    if (is_uncompressed)
      indices.width = palette_.empty() ? palette_bits_ : std::bit_width(palette_.size() - 1);
    // A slice with a new palette may start with zeros.
    Codes runs{has_runs ? indices.wanted + (has_palette ? 1 : 0) : 0, run_width};
    read_chunks(indices, runs, is_uncompressed, is_truncated);
    if (indices.needs_more() || runs.needs_more()) return false;
    const uint32_t* run = runs.values.data();
    if (has_runs && has_palette && !add_zeros(*run++)) return false;
    for (const uint32_t index : std::span(indices.values).first(indices.wanted)) {
      if (index > format::kMostIndex) return false;
      const auto code = static_cast<int32_t>(
          index < palette_.size() ? palette_[index] : index - palette_.size() + first_direct_);
      weights_.push_back(static_cast<int16_t>(code % 2 != 0 ? -(code / 2) : code / 2));
      if (has_runs && !add_zeros(*run++)) return false;
    }
    return std::ssize(weights_) <= count_;
  }

  void read_chunks(Codes& indices, Codes& runs, bool is_uncompressed, bool is_truncated) {
    const int places = format::places_for_indices(is_uncompressed, indices.width);
    for (bool goes_on = true; goes_on && !bits_.is_past_end();) {
      const size_t earlier_indices = indices.values.size();
      const size_t earlier_runs = runs.values.size();
      const int64_t ahead =
          runs.wanted > 0 ? std::ssize(indices.values) - std::ssize(runs.values) : 0;
      const bool has_indices = indices.needs_more() && format::takes_indices(ahead);
      const bool has_runs = runs.needs_more() && format::takes_runs(ahead);
      const uint32_t firsts = has_indices && !is_uncompressed ? bits_.take(places) : 0;
      for (int i = 0; has_runs && i < format::places_for_runs(runs.width); ++i) {
        const uint32_t bit = bits_.take(1);
        runs.count(bit, bit == 0);
      }
      for (int i = 0; has_indices && i < places; ++i) {
        const uint32_t steps = (firsts >> i & 1) != 0 ? 1 + bits_.take(1) : 0;
        indices.count(steps, steps < 2 || is_truncated);
      }
      indices.finish(earlier_indices, bits_);
      runs.finish(earlier_runs, bits_);
      goes_on = has_indices || has_runs;
    }
  }

  bool add_zeros(int64_t zeros) {
    if (std::ssize(weights_) + zeros > count_) return false;
    weights_.resize(weights_.size() + zeros);
    return true;
  }

  BitReader bits_;
  int64_t count_;
  std::vector<int16_t> weights_;
  std::optional<bool> has_runs_;  // Of the slice before. It can change only with the palette.
  std::vector<uint32_t> palette_;
  uint32_t palette_bits_ = 0;
  uint32_t first_direct_ = 0;
};

}  // namespace

Result<std::vector<int16_t>> decode_weights(ByteSpan stream, int64_t count) {
  return WeightDecoder(stream, count).run();
}

}  // namespace tegula::ethos
