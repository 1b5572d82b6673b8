#include "ethos/stream_writer.h"

#include <algorithm>
#include <map>

#include "ethos/buffer.h"
#include "ethos/commands.h"
#include "ethos/overtaking.h"

namespace tegula::ethos {
namespace {

namespace c = command;

// The release of the architecture, 1.0.6, and of the driver's records.
constexpr uint32_t kArchitecture = 0x10060000;
constexpr uint32_t kRecordsRelease = 0x10;

bool wholes_overlap(const Map& a, const Map& b) {
  return hulls_overlap(a, a.whole(), b, b.whole());
}

bool may_conflict(const Accesses& a, const Accesses& b) {
  const auto any = [](std::span<const Map> some, std::span<const Map> others) {
    return std::ranges::any_of(some, [&](const Map& own) {
      return std::ranges::any_of(others,
                                 [&](const Map& other) { return wholes_overlap(own, other); });
    });
  };
  return any(a.writes, b.reads) || any(a.reads, b.writes) || any(a.writes, b.writes);
}

bool are_one_view(const Map& a, const Map& b) {
  return std::tie(a.size, a.bases, a.width0, a.height0, a.height1, a.strides, a.in_bricks) ==
         std::tie(b.size, b.bases, b.width0, b.height0, b.height1, b.strides, b.in_bricks);
}

// One more row, column and channel.
Box widened(const Box& box, const Volume& size) {
  const auto along = [](Interval own, int64_t end) {
    return Interval{own.begin, std::min(own.end + 1, end)};
  };
  return {along(box.y, size.y), along(box.x, size.x), along(box.c, size.c)};
}

// Two views of one tensor are compared by coordinates. Others are compared by the hull of each row,
// with the margin that Vela leaves.
bool may_share(const Map& a, Box in_a, const Map& b, Box in_b) {
  if (are_one_view(a, b))
    return in_a.y.overlaps(in_b.y) && in_a.x.overlaps(in_b.x) && in_a.c.overlaps(in_b.c);
  in_a = widened(in_a, a.size);
  in_b = widened(in_b, b.size);
  for (int64_t y = in_a.y.begin; y < in_a.y.end; ++y) {
    const Box row{{y, y + 1}, in_a.x, in_a.c};
    for (int64_t other = hulls_overlap(a, row, b, in_b) ? in_b.y.begin : in_b.y.end;
         other < in_b.y.end; ++other) {
      if (hulls_overlap(a, row, b, {{other, other + 1}, in_b.x, in_b.c})) return true;
    }
  }
  return false;
}

int64_t block_dependency(const Chip& chip, const Operation& before, const Operation& op) {
  if (before.has_table() && !op.has_table() && !chip.keeps_tables()) return 0;
  const bool feeds_first = wholes_overlap(before.output, op.input);
  const bool feeds_second = op.reads_second() && wholes_overlap(before.output, op.second);
  if (!feeds_first && !feeds_second) return kMostBlockDependency;
  if (feeds_second && (feeds_first || op.second.size != op.input.size)) return 0;
  const Map& input = feeds_first ? op.input : op.second;
  const int64_t depth = op.kind == Kind::kConvolve
                            ? std::min(32 / input.element_bytes, round_up(input.size.c, 8))
                            : op.output.size.c;
  const int64_t jobs_per_block = divide_up(input.size.c, depth);
  const int64_t blocks_before = block_counts(before).elements();
  int64_t most = kMostBlockDependency;
  for (int64_t job = 0;
       job < std::min(kMostBlockDependency, block_counts(op).elements() * jobs_per_block); ++job) {
    // A whole block's inputs, wherever padding has moved its start.
    const auto along = [](const Axis& axis, int64_t first, int64_t outputs, int64_t step,
                          int64_t size) {
      const int64_t start = std::max<int64_t>(first * axis.stride - axis.before, 0);
      return Interval{start, start + round_up(axis.span(outputs), step)}.within({0, size});
    };
    const Box outputs = block_at(op, job / jobs_per_block);
    const Box read{
        along(op.y, outputs.y.begin, op.block.y, chip.step.y, input.size.y),
        along(op.x, outputs.x.begin, op.block.x, chip.step.x, input.size.x),
        Interval{job % jobs_per_block * depth, (job % jobs_per_block + 1) * depth}.within(
            {0, input.size.c})};
    int64_t free_blocks = 0;
    while (
        free_blocks < std::min(kMostBlockDependency, blocks_before) &&
        !may_share(input, read, before.output, block_at(before, blocks_before - 1 - free_blocks)))
      ++free_blocks;
    if (free_blocks < blocks_before || !are_one_view(input, before.output))
      most = std::min(most, job + free_blocks);
  }
  return most;
}

class StreamWriter {
 public:
  explicit StreamWriter(const Chip& chip) : chip_(chip) {
    if (chip.is_u65) set(c::kCores, chip.cores - 1);
  }

  void add(Operation& op) {
    const bool is_copy = op.kind == Kind::kCopy;
    is_copy ? set_copy(op) : set_kernel(op);
    wait_for_others(op);
    const auto mode = [&](Kind first) {
      return static_cast<int64_t>(op.kind) - static_cast<int64_t>(first);
    };
    if (is_copy)
      put(c::kCopy, 0);
    else if (op.has_weights())
      put(op.kind == Kind::kConvolve ? c::kConvolve : c::kDepthwise, 0);
    else if (op.is_elementwise())
      put(c::kElementwise, mode(Kind::kMultiply));
    else
      put(c::kPool, mode(Kind::kMaxPool));
    if (!is_copy) last_kernel_ = &op;
  }

  std::vector<uint32_t> finish() && {
    put(c::kStop, 0xFFFF);
    const auto length = static_cast<uint32_t>(words_.size());
    // The empty records put the commands on a multiple of 16 bytes.
    words_.insert(words_.begin(),
                  {c::kPayloadMagic, c::kConfigurationRecord | kRecordsRelease << 16,
                   chip_.configuration(), kArchitecture, c::kEmptyRecord, c::kEmptyRecord,
                   c::kEmptyRecord, c::kStreamRecord | length >> 16 << 8 | length << 16});
    return std::move(words_);
  }

 private:
  void put(uint16_t code, int64_t parameter) {
    words_.push_back(code | static_cast<uint32_t>(parameter) << 16);
  }

  void set(uint16_t code, int64_t value) {
    const bool is_long = (code & c::kLong) != 0;
    value &= is_long ? (int64_t{1} << 48) - 1 : 0xFFFF;
    const auto [known, is_new] = registers_.try_emplace(code, value);
    if (!is_new && std::exchange(known->second, value) == value) return;
    put(code, is_long ? value >> 32 : value);
    if (is_long) words_.push_back(static_cast<uint32_t>(value));
  }

  void set_scale(uint16_t code, Scale scale) {
    set(code, int64_t{scale.shift} << 32 | scale.factor);
  }

  void set_map(const c::MapRegisters& own, const Map& map) {
    set(own.region, map.region);
    for (uint16_t i = 0; i < 4; ++i) set(own.bases + i, map.bases[i]);
    set(own.height0, map.height0 - 1);
    set(own.height1, map.height1 - 1);
    set(own.width0, map.width0 - 1);
    set(own.strides + 2, map.strides.c);
    set(own.strides + 1, map.strides.y);
    set(own.strides, map.strides.x);
  }

  void set_type(const c::MapRegisters& own, const Map& map, int first_size_bit, int64_t more) {
    set(own.zero_point, map.zero_point);
    set(own.precision, (map.is_signed ? 1 : 0) | map.element_bytes / 2 << first_size_bit |
                           (map.in_bricks ? 64 : 0) | more);
  }

  void set_copy(const Operation& op) {
    set(c::kFromRegion, op.from.region);
    set(c::kFrom, op.from.bytes.begin);
    set(c::kToRegion, op.to.region);
    set(c::kTo, op.to.bytes.begin);
    set(c::kCopyBytes, op.from.bytes.size());
  }

  void set_window(const Operation& op) {
    set(c::kPadTop, op.y.before);
    set(c::kPadLeft, op.x.before);
    set(c::kPadBottom, op.y.after);
    set(c::kPadRight, op.x.after);
    set(c::kWindowHeight, op.y.span() - 1);
    set(c::kWindowWidth, op.x.span() - 1);
    const auto bits = [](const Axis& axis, int bit, int high_bits) {
      return (axis.stride - 1) % 2 << bit | (axis.stride - 1) / 2 << high_bits |
             (axis.dilation - 1) << (3 + bit);
    };
    set(c::kWindowStride, bits(op.x, 0, 6) | bits(op.y, 1, 9) | (op.takes_taps_first ? 4 : 0));
  }

  void set_weights(const Operation& op) {
    set(c::kWeightRegion, op.weights[0].region);
    set(c::kScaleRegion, op.scales[0].region);
    for (int64_t core = 0; core < chip_.cores; ++core) {
      for (const auto& [code, spans] :
           {std::pair{c::kWeights[core], op.weights}, std::pair{c::kScales[core], op.scales}}) {
        set(code, spans[spans[core].bytes.empty() ? 0 : core].bytes.begin);
        set(code + 1, spans[core].bytes.size());
      }
    }
  }

  void set_second(const Operation& op) {
    op.scalar ? set(c::kScalar, *op.scalar) : set_map(c::kSecond, op.second);
    set_type(c::kSecond, op.second, 2, 0);
    const Volume& own = op.second.size;
    const Volume& full = op.output.size;
    const int broadcast =
        (own.y != full.y ? 1 : 0) | (own.x != full.x ? 2 : 0) | (own.c != full.c ? 4 : 0);
    set(c::kBroadcast, (op.scalar ? 128 : broadcast) | (op.is_reversed ? 64 : 0));
    if (op.kind != Kind::kAdd && op.kind != Kind::kSubtract) return;
    set_scale(c::kScaleOfA, op.scale_of_a);
    set_scale(c::kScaleOfB, op.scale_of_b);
  }

  void set_kernel(Operation& op) {
    set_map(c::kInput, op.input);
    set_type(c::kInput, op.input, 2,
             static_cast<int64_t>(op.scaled) << 8 | static_cast<int64_t>(op.operand_rounding)
                                                        << 14);
    set(c::kInputDepth, op.input.size.c - 1);
    set(c::kUpscale, static_cast<int64_t>(op.upscale));
    set_map(c::kOutput, op.output);
    set_type(c::kOutput, op.output, 1,
             (op.scale ? 256 : 0) | static_cast<int64_t>(op.rounding) << 14);
    set(c::kOutputHeight, op.output.size.y - 1);
    set(c::kOutputWidth, op.output.size.x - 1);
    set(c::kOutputDepth, op.output.size.c - 1);
    if (!op.is_elementwise()) set_window(op);
    if (op.has_weights()) set_weights(op);
    if (op.is_binary()) set_second(op);
    if (op.scale || op.is_elementwise()) set_scale(c::kOutputScale, op.scale.value_or(Scale()));
    set(c::kActivation, (static_cast<int64_t>(op.activation) + op.table_slot) |
                            static_cast<int64_t>(op.range) << 12);
    set(c::kLow, op.low);
    set(c::kHigh, op.high);
    set(c::kBlockHeight, op.block.y - 1);
    set(c::kBlockWidth, op.block.x - 1);
    set(c::kBlockDepth, op.block.c - 1);
    op.layout = usual_layout(chip_, op).value();
    set(c::kInputsEnd, op.layout.inputs_end);
    set(c::kSumsStart, op.layout.sums_start);
    if (op.reads_second()) set(c::kSecondStart, op.layout.second_start);
    set(c::kSumFormat, op.has_wide_sums ? 1 : 0);
    op.block_dependency = last_kernel_ != nullptr ? block_dependency(chip_, *last_kernel_, op) : 0;
    // Vela's rule takes a sum of channels for one job a channel, and so can be too loose.
    while (op.block_dependency > 0 && !check_blocks(chip_, *last_kernel_, op))
      --op.block_dependency;
    set(c::kBlockDependency, op.block_dependency);
  }

  void wait_for_others(const Operation& op) {
    const bool is_copy = op.kind == Kind::kCopy;
    Accesses own = accesses_of(chip_, op);
    if (op.has_table())
      own.reads.push_back(as_map({kOnChip, {chip_.table_address(0), chip_.banks * kBankBytes}}));
    std::vector<Accesses>& others = is_copy ? kernels_ : copies_;
    const auto last = std::find_if(others.rbegin(), others.rend(),
                                   [&](const Accesses& other) { return may_conflict(own, other); });
    if (last != others.rend()) {
      put(is_copy ? c::kWaitForKernels : c::kWaitForCopies, last - others.rbegin());
      others.erase(others.begin(), last.base());
    }
    std::vector<Accesses>& alike = is_copy ? copies_ : kernels_;
    alike.push_back(std::move(own));
    if (std::ssize(alike) > (is_copy ? chip_.most_running_copies() : kMostRunningKernels))
      alike.erase(alike.begin());
  }

  const Chip& chip_;
  std::vector<uint32_t> words_;
  std::map<uint16_t, int64_t> registers_;
  std::vector<Accesses> kernels_, copies_;  // That may be running.
  const Operation* last_kernel_ = nullptr;
};

}  // namespace

std::vector<uint32_t> write_stream(const Chip& chip, std::vector<Operation> operations) {
  StreamWriter writer(chip);
  for (Operation& op : operations) writer.add(op);
  return std::move(writer).finish();
}

}  // namespace tegula::ethos
