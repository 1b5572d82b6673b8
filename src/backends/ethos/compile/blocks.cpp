#include "backends/ethos/compile/blocks.h"

#include "backends/ethos/compile/weights.h"
#include "ethos/buffer.h"

namespace tegula::ethos {
namespace {

// What a zero that pads the weights takes.
constexpr double kBytesPerPadding = 0.07;
// Of the widths that fit beside a height, the largest are best.
constexpr int kWidthsTried = 3;

// The least size for each count of blocks, the largest first.
std::vector<int64_t> even_sizes(int64_t outputs, int64_t step, int64_t most) {
  std::vector<int64_t> sizes;
  for (int64_t size = std::max(round_down(most, step), step); size > 0; size -= step) {
    size = round_up(divide_up(outputs, divide_up(outputs, size)), step);
    sizes.push_back(size);
  }
  return sizes;
}

// A block that is not the only one must end where a brick does.
std::vector<int64_t> depths_for(const Chip& chip, int64_t channels, int64_t most) {
  std::vector<int64_t> depths;
  if (const int64_t all = round_up(channels, chip.step.c * chip.cores); all <= most)
    depths.push_back(all);
  for (int64_t depth = kBrick; depth < channels && depth <= most; depth += kBrick)
    depths.push_back(depth);
  return depths;
}

int64_t padded_weights(const Operation& op) {
  const int64_t taps = op.y.taps * op.x.taps;
  const int64_t bytes = op.input.element_bytes;
  if (op.kind == Kind::kDepthwise) return round_up(taps, 4);
  return op.takes_taps_first ? round_up(taps, 4 / bytes) * round_up(op.input.size.c, 8)
                             : taps * round_up(op.input.size.c, 32 / bytes);
}

}  // namespace

Operation rows_of(const Operation& op, Interval rows) {
  Operation part = op;
  Box outputs = op.output.whole();
  outputs.y = rows;
  part.output = part_of(op.output, outputs);
  const Box inputs = inputs_for(op, op.input, outputs);
  part.input = part_of(op.input, inputs);
  if (op.reads_second()) part.second = part_of(op.second, inputs_for(op, op.second, outputs));
  part.y.before = inputs.y.begin - (rows.begin * op.y.stride - op.y.before);
  part.y.after = op.y.span(rows.size()) - part.y.before - inputs.y.size();
  return part;
}

Operation channels_of(const Operation& op, Interval channels) {
  Operation part = op;
  part.output = part_of(op.output, {{0, op.output.size.y}, {0, op.output.size.x}, channels});
  if (!op.mixes_channels())
    part.input = part_of(op.input, {{0, op.input.size.y}, {0, op.input.size.x}, channels});
  return part;
}

BlockChooser::BlockChooser(const Chip& chip, const Task& task)
    : chip_(chip),
      system_(system_of(chip)),
      bytes_per_weight_(task.filters ? bytes_per_weight(*task.filters) : 0) {}

int64_t BlockChooser::estimated_bytes(const Operation& op) const {
  if (!op.has_weights()) return 0;
  const auto weights = static_cast<double>(op.y.taps * op.x.taps *
                                           (op.kind == Kind::kConvolve ? op.input.size.c : 1));
  const double per_channel =
      weights * bytes_per_weight_ +
      (static_cast<double>(padded_weights(op)) - weights) * kBytesPerPadding + kChannelScaleBytes;
  return round_up(std::llround(per_channel * static_cast<double>(op.output.size.c)), kAlignment) +
         3 * kAlignment * chip_.cores;
}

Cost BlockChooser::cost(Operation op, int weight_region) const {
  op.weights[0] = {weight_region, {0, estimated_bytes(op)}};
  return cost_of(chip_, system_, op);
}

Operation BlockChooser::with_block(Operation op, int weight_region, BlockLimits limits) const {
  if (op.kind == Kind::kConvolve) {
    // Each weight takes the multipliers as long as any other, padding too.
    op.takes_taps_first = false;
    const int64_t depth_first = padded_weights(op);
    op.takes_taps_first = true;
    op.takes_taps_first = padded_weights(op) < depth_first || op.input.size.c <= 8;
  }
  op.weights[0] = {weight_region, {0, estimated_bytes(op)}};
  const Volume& size = op.output.size;
  const std::vector<int64_t> heights = even_sizes(size.y, chip_.step.y, limits.rows);
  const std::vector<int64_t> widths = even_sizes(size.x, chip_.step.x, kLargestBlock.x);
  // The smallest block always fits.
  Volume best{chip_.step.y, chip_.step.x,
              std::min(kBrick, round_up(size.c, chip_.step.c * chip_.cores))};
  int64_t least = INT64_MAX;
  for (const int64_t depth : depths_for(chip_, size.c, limits.channels)) {
    for (const int64_t height : heights) {
      int tried = 0;
      for (auto width = widths.begin(); width != widths.end() && tried < kWidthsTried; ++width) {
        op.block = {height, *width, depth};
        if (!usual_layout(chip_, op)) continue;
        ++tried;
        // Traffic that does not limit this operation still gets in the way of copies.
        const Cost own = cost_of(chip_, system_, op);
        const int64_t score =
            own.busiest() + own.filling + (own.sram_cycles + own.slow_cycles) / 16;
        if (score < least) least = score, best = op.block;
      }
    }
  }
  op.block = best;
  return op;
}

}  // namespace tegula::ethos
