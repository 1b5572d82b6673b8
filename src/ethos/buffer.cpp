#include "ethos/buffer.h"

#include <algorithm>

namespace tegula::ethos {

int64_t job_depth(const Operation& op) {
  if (!op.mixes_channels()) return op.block.c;
  if (op.input.element_bytes == 4) return 8;
  if (op.input.element_bytes == 2) return round_up(std::min<int64_t>(op.input.size.c, 16), 4);
  return round_up(std::min<int64_t>(op.input.size.c, op.takes_taps_first ? 16 : 32), 8);
}

Volume block_counts(const Operation& op) {
  const Volume& size = op.output.size;
  return {divide_up(size.y, op.block.y), divide_up(size.x, op.block.x),
          divide_up(size.c, op.block.c)};
}

Box block_at(const Operation& op, int64_t index) {
  const Volume counts = block_counts(op);
  const auto along = [](int64_t number, int64_t block, int64_t size) {
    return Interval{number * block, std::min((number + 1) * block, size)};
  };
  return {along(index / counts.c / counts.x, op.block.y, op.output.size.y),
          along(index / counts.c % counts.x, op.block.x, op.output.size.x),
          along(index % counts.c, op.block.c, op.output.size.c)};
}

Box inputs_for(const Operation& op, const Map& input, const Box& outputs) {
  const auto along = [&](const Axis& axis, Interval own, int64_t size) {
    if (op.is_elementwise() && size == 1) return Interval{0, 1};
    const int64_t first = own.begin * axis.stride - axis.before;
    const int64_t halved = op.upscale == Upscale::kNone ? 0 : 1;
    return Interval{first >> halved, ((first + axis.span(own.size()) - 1) >> halved) + 1}.within(
        {0, size});
  };
  return {along(op.y, outputs.y, input.size.y), along(op.x, outputs.x, input.size.x),
          op.mixes_channels() ? Interval{0, input.size.c}
          : input.size.c == 1 ? Interval{0, 1}
                              : outputs.c};
}

Banks banks_for(const Chip& chip, const Operation& op) {
  const auto along = [&](const Axis& axis, int64_t outputs, int64_t step) {
    const int64_t span = (outputs - 1) * axis.stride + std::min(axis.span(), kLargestPiece);
    return round_up(op.upscale == Upscale::kNone
                        ? span
                        : divide_up(span + (op.upscale == Upscale::kRepeat ? 1 : 0), 2),
                    step);
  };
  const auto twice = [](int64_t bytes, int64_t multiple) {
    return round_up(2 * divide_up(bytes, kBankBytes), multiple);
  };
  const int64_t input_bytes = along(op.y, op.block.y, chip.step.y) *
                              along(op.x, op.block.x, chip.step.x) *
                              round_up(job_depth(op) * op.input.element_bytes, 8);
  Banks banks{twice(input_bytes, chip.input_banks * (op.input.element_bytes == 4 ? 2 : 1))};
  if (op.is_elementwise()) return banks;
  // The larger chips turn their two rows into one where there is no more.
  const bool is_one_row = op.output.size.y == 1 && op.y.taps == 1 && chip.step.y == 2;
  const int64_t sums = (is_one_row ? 1 : op.block.y) * op.block.x * round_up(op.block.c, 8);
  banks.sums =
      op.has_wide_sums ? twice(5 * sums, chip.sum40_banks) : twice(4 * sums, chip.sum32_banks);
  return banks;
}

std::optional<BufferLayout> usual_layout(const Chip& chip, const Operation& op) {
  Banks banks = banks_for(chip, op);
  // Vela's two compilers disagree on how many channels of int32 a sum holds, so this is the more.
  if (op.kind == Kind::kSumChannels && op.input.element_bytes == 4) {
    Operation deeper = op;
    deeper.kind = Kind::kMaxPool;
    deeper.block.c = round_up(std::min<int64_t>(op.input.size.c, 32), 8);
    banks.input = banks_for(chip, deeper).input;
  }
  const int64_t first_end = kOutputBanks + banks.input;
  const int64_t sums_start = chip.usable_banks(op.has_table()) - banks.sums;
  if (first_end + (op.is_elementwise() && !op.scalar ? banks.input : 0) > sums_start)
    return std::nullopt;
  return BufferLayout{first_end, op.is_elementwise() ? sums_start : first_end, sums_start};
}

}  // namespace tegula::ethos
