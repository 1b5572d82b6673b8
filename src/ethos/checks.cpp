#include "ethos/checks.h"

#include <algorithm>
#include <bitset>

#include "ethos/buffer.h"
#include "ethos/disassemble.h"
#include "ethos/overtaking.h"

namespace tegula::ethos {
namespace {

constexpr int64_t kMostTaps = 1 << 16;
// Minutes of emulation, and far more than any model's layer needs.
constexpr double kMostWork = 1e11;

class Checker {
 public:
  Checker(const Chip& chip, const RegionSizes& sizes) : chip_(chip), sizes_(sizes) {}

  Status check(const Operation& op) {
    if (op.kind == Kind::kCopy) return check_copy(op);
    TG_TRY(check_sizes(op));
    TG_TRY(check_map("input", op.input));
    if (op.reads_second()) TG_TRY(check_map("second input", op.second));
    TG_TRY(check_map("output", op.output));
    if (op.output.region == kConstantRegion) return fail("it writes to the constants");
    if (op.has_weights()) TG_TRY(check_weights(op));
    TG_TRY(check_block(op));
    return check_table(op);
  }

 private:
  int64_t size_of(int region) const {
    return region >= 0 && region < kRegions ? sizes_[region] : 0;
  }

  static Status check_within(std::string_view what, const Span& span, int64_t size) {
    if (span.bytes.empty() || (span.bytes.begin >= 0 && span.bytes.end <= size)) return {};
    return fail("its {} takes bytes {} to {} of region {}, which has {}", what, span.bytes.begin,
                span.bytes.end, span.region, size);
  }

  static Status check_aligned(std::string_view what, int64_t bits, int64_t multiple) {
    if (bits % multiple == 0) return {};
    return fail("an address, stride or length of its {} is no multiple of {}", what, multiple);
  }

  Status check_copy(const Operation& op) {
    const auto room = [&](const Span& span) {
      return span.region == kOnChip ? chip_.banks * kBankBytes : size_of(span.region);
    };
    TG_TRY(check_within("source", op.from, room(op.from)));
    TG_TRY(check_within("target", op.to, room(op.to)));
    if (op.from.region == kOnChip) return fail("copies from the on-chip buffer are not emulated");
    if (op.to.region == kConstantRegion) return fail("it writes to the constants");
    if (!chip_.is_u65) TG_TRY(check_aligned("source", op.from.bytes.begin, 16));
    if (!chip_.is_u65 || op.to.region == kOnChip)
      TG_TRY(check_aligned("target", op.to.bytes.begin | op.to.bytes.size(), 16));
    if (op.from.overlaps(op.to) && op.to.bytes.begin > op.from.bytes.begin)
      return fail("it overwrites its source before it has read it");
    if (op.to.region == kOnChip) mark_tables(op.to.bytes, true);
    return {};
  }

  static Status check_sizes(const Operation& op) {
    if (op.y.taps * op.x.taps > kMostTaps)
      return fail("its window has more than {} taps", kMostTaps);
    const auto work =
        static_cast<double>(op.output.size.elements()) *
        static_cast<double>(op.y.taps * op.x.taps * (op.mixes_channels() ? op.input.size.c : 1));
    if (work > kMostWork) return fail("it is past the limit of {} multiplications", kMostWork);
    if (op.kind == Kind::kSumChannels && op.output.size.c != 1)
      return fail("a sum over channels has one channel");
    if (op.input.element_bytes == 4 && !op.is_elementwise() && op.kind != Kind::kSumChannels)
      return fail("it cannot read 32 bits");
    return {};
  }

  Status check_map(std::string_view what, const Map& map) const {
    const int64_t multiple = map.in_bricks ? kBrick : map.element_bytes;
    for (const Span& hull : map.hulls(map.whole())) {
      TG_TRY(check_within(what, hull, size_of(map.region)));
      TG_TRY(check_aligned(what, hull.bytes.begin, multiple));
    }
    // A stride of 0 may repeat an input, but not without end.
    if (map.size.elements() > std::max<int64_t>(size_of(map.region), size_of(kScratchRegion)) * 4)
      return fail("its {} is far larger than its region", what);
    return check_aligned(what, map.strides.y | (map.in_bricks ? map.strides.c : map.strides.x),
                         multiple);
  }

  Status check_weights(const Operation& op) const {
    for (int64_t core = 0; core < std::min(chip_.cores, op.output.size.c); ++core) {
      for (const auto& [what, span] : {std::pair{"list of weights", op.weights[core]},
                                       std::pair{"list of scales", op.scales[core]}}) {
        TG_TRY(check_within(what, span, size_of(span.region)));
        TG_TRY(check_aligned(what, span.bytes.begin | span.bytes.size(), 16));
      }
      const int64_t channels = divide_up(op.output.size.c - core, chip_.cores);
      if (!op.scale && op.scales[core].bytes.size() < channels * kChannelScaleBytes)
        return fail("it has too few scales for {} channels", channels);
    }
    return {};
  }

  Status check_block(const Operation& op) const {
    const Volume& block = op.block;
    const Volume& step = chip_.step;
    const int64_t step_y = op.output.size.y == 1 && block.y == 1 ? 1 : step.y;
    if (block.y > kLargestBlock.y || block.x > kLargestBlock.x || block.c > kLargestBlock.c ||
        block.y % step_y != 0 || block.x % step.x != 0 || block.c % step.c != 0)
      return fail("its block of {} is no multiple of {}, or is past {}", to_string(block),
                  to_string(step), to_string(kLargestBlock));
    const Banks banks = banks_for(chip_, op);
    const BufferLayout& layout = op.layout;
    const int64_t first_end = op.reads_second() ? layout.second_start : layout.inputs_end;
    const int64_t end = chip_.usable_banks(op.has_table());
    const bool fits = kOutputBanks + banks.input <= first_end &&
                      first_end + (op.reads_second() ? banks.input : 0) <= layout.inputs_end &&
                      layout.inputs_end <= layout.sums_start &&
                      layout.sums_start + banks.sums <= end;
    if (fits) return {};
    return fail(
        "its block of {} does not fit the on-chip buffer: an input needs {} banks and the sums {}, "
        "but inputs have banks {} to {} and sums {} to {}",
        to_string(block), banks.input, banks.sums, kOutputBanks, layout.inputs_end,
        layout.sums_start, end);
  }

  Status check_table(const Operation& op) {
    if (!op.has_table()) {
      mark_tables({0, chip_.usable_banks(false) * kBankBytes}, false);
      return {};
    }
    if (!op.has_table_of_bytes() && (op.output.element_bytes != 2 || !op.output.is_signed))
      return fail("a table of 16-bit inputs must give int16");
    for (int64_t at = op.table_slot * kTableSlotBytes, end = at + op.table_bytes(); at < end;
         at += 16) {
      if (at >= kTableBanks * kBankBytes || !has_table_[at / 16])
        return fail("its table has not been loaded, or has been overwritten");
    }
    return {};
  }

  void mark_tables(Interval bytes, bool is_loaded) {
    const int64_t first = chip_.table_address(0);
    bytes = bytes.within({first, chip_.banks * kBankBytes});
    for (int64_t at = bytes.begin; at < bytes.end; at += 16)
      has_table_[(at - first) / 16] = is_loaded;
  }

  const Chip& chip_;
  const RegionSizes& sizes_;
  std::bitset<kTableBanks * kBankBytes / 16> has_table_;
};

}  // namespace

Status check_stream(const Stream& stream, const RegionSizes& sizes) {
  Checker checker(*stream.chip, sizes);
  Pipeline pipeline(*stream.chip);
  for (const Operation& op : stream.operations) {
    const Status status = checker.check(op).and_then([&] { return pipeline.start(op); });
    if (!status)
      return fail(Cause::kDeviceFault, "the NPU would fault at {}: {}", describe(op),
                  status.error().message);
  }
  return {};
}

}  // namespace tegula::ethos
