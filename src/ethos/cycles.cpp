#include "ethos/cycles.h"

#include <cmath>

#include "ethos/buffer.h"

namespace tegula::ethos {
namespace {

constexpr int64_t kSramLatency = 32;
// Requests for several jobs are under way at once, which hides the rest of a memory's latency.
constexpr int64_t kJobsUnderWay = 4;

// The blocks along an axis: the whole ones, and then any that is left.
std::array<std::pair<int64_t, int64_t>, 2> counts_and_sizes(int64_t outputs, int64_t block) {
  return {{{outputs / block, block}, {outputs % block > 0 ? 1 : 0, outputs % block}}};
}

// For one step of output channels over so many steps of pixels.
int64_t multiplier_cycles(const Chip& chip, const Operation& op, int64_t pixel_steps) {
  const int64_t taps = op.y.taps * op.x.taps;
  const int64_t bytes = op.input.element_bytes;
  // A round has 32 weights for each output channel, and eight are decoded in a cycle.
  const int64_t decoding = 4 * chip.step.c;
  switch (op.kind) {
    case Kind::kConvolve:
      return std::max(decoding, 4 * pixel_steps) *
             (op.takes_taps_first ? divide_up(taps * bytes, 4) * divide_up(op.input.size.c, 8)
                                  : taps * divide_up(op.input.size.c * bytes, 32));
    case Kind::kDepthwise:
      return std::max(decoding / 8, 4 * pixel_steps * bytes) * divide_up(taps, 4);
    case Kind::kSumChannels:
      return 4 * pixel_steps * divide_up(op.input.size.c * bytes, 32);
    default:
      return op.is_elementwise() ? 0 : std::max<int64_t>(taps, 4) * pixel_steps * bytes;
  }
}

double cycles_per_output(const OutputRates& rates, const Operation& op) {
  double rate = op.has_wide_sums && !op.is_elementwise() ? rates.product : rates.plain;
  if (op.kind == Kind::kMaxPool) rate = rates.maximum;
  if (op.kind == Kind::kAdd || op.kind == Kind::kSubtract)
    rate = rates.sum * (op.scaled == Scaled::kBoth ? 2.0 / 3 : 1);
  if (op.kind == Kind::kMultiply)
    rate = op.output.element_bytes == 4 ? rates.product32 : rates.product;
  if (op.is_elementwise() && op.input.element_bytes == 4)
    rate = op.is_binary() ? rates.binary32 : rates.unary32;
  return op.activation != Activation::kNone ? std::max(rate, rates.table) : rate;
}

class Estimate {
 public:
  Estimate(const Chip& chip, const System& system, const Operation& op)
      : chip_(chip), system_(system), op_(op) {}

  Cost of_copy() && {
    move(op_.from.region, &Traffic::read, op_.from.bytes.size());
    move(op_.to.region, &Traffic::written, op_.to.bytes.size());
    cost_.filling = latency(op_.from.region);
    return finish();
  }

  Cost of_kernel() && {
    for (const auto& [rows_count, rows] : counts_and_sizes(op_.output.size.y, op_.block.y)) {
      for (const auto& [columns_count, columns] :
           counts_and_sizes(op_.output.size.x, op_.block.x)) {
        for (const auto& [depth_count, depth] : counts_and_sizes(op_.output.size.c, op_.block.c)) {
          if (const int64_t count = rows_count * columns_count * depth_count; count > 0)
            add_blocks(count, {rows, columns, depth});
        }
      }
    }
    // Weights are not kept: each block of pixels reads them again.
    const Volume counts = block_counts(op_);
    for (int64_t core = 0; core < chip_.cores; ++core) {
      for (const Span& span : {op_.weights[core], op_.scales[core]})
        move(span.region, &Traffic::read, span.bytes.size() * counts.y * counts.x);
    }
    cost_.filling +=
        latency(op_.output.region) +
        std::max(latency(op_.input.region), op_.has_weights() ? latency(op_.weights[0].region) : 0);
    return finish();
  }

 private:
  int64_t latency(int region) const {
    return system_.is_slow(region) ? system_.slow_latency : kSramLatency;
  }

  void move(int region, int64_t Traffic::*way, int64_t bytes) {
    Traffic& traffic = system_.is_slow(region) ? cost_.slow : cost_.sram;
    if (region != kOnChip) traffic.*way += round_up(bytes, system_.beat_bytes);
  }

  // Of that part of a map, `depth` channels at a time.
  int64_t bytes_moved(const Map& map, Volume part, int64_t depth) const {
    const auto beats = [&](int64_t elements) {
      return round_up(elements * map.element_bytes, system_.beat_bytes);
    };
    if (map.in_bricks)
      return part.y * part.x * (part.c / depth * beats(depth) + beats(part.c % depth));
    if (depth >= map.size.c && map.strides.x == map.size.c * map.element_bytes)
      return part.y * beats(part.x * part.c);
    // A pixel that does not start on a beat may take one more.
    const int64_t straddling = map.strides.x % system_.beat_bytes != 0
                                   ? system_.beat_bytes / 2 * divide_up(part.c, depth)
                                   : 0;
    return part.y * part.x * (part.c / depth * beats(depth) + beats(part.c % depth) + straddling);
  }

  void add_blocks(int64_t count, Volume block) {
    const bool is_one_row = op_.output.size.y == 1 && op_.y.taps == 1;
    const int64_t pixel_steps =
        is_one_row ? divide_up(block.x, chip_.step.y * chip_.step.x)
                   : divide_up(block.y, chip_.step.y) * divide_up(block.x, chip_.step.x);
    const int64_t multiplying =
        multiplier_cycles(chip_, op_, pixel_steps) * divide_up(block.c, chip_.step.c * chip_.cores);
    const auto finishing =
        std::llround(cycles_per_output(chip_.rates, op_) *
                     static_cast<double>(block.y * block.x * round_up(block.c, chip_.step.c)));
    const int64_t depth = job_depth(op_);
    const int64_t jobs = op_.mixes_channels() ? divide_up(op_.input.size.c, depth) : 1;
    cost_.computing +=
        count * std::max<int64_t>(
                    {multiplying, finishing, jobs * latency(op_.input.region) / kJobsUnderWay});

    int64_t fetched = 0;
    for (const Map* input : {&op_.input, op_.reads_second() ? &op_.second : nullptr}) {
      if (input == nullptr) continue;
      const auto along = [&](const Axis& axis, int64_t outputs, int64_t size) {
        const int64_t pieces = divide_up(axis.span(), kLargestPiece);
        const int64_t span = axis.span(outputs) + (pieces - 1) * (outputs - 1) * axis.stride;
        return std::min(op_.upscale == Upscale::kNone ? span : divide_up(span, 2), pieces * size);
      };
      const Volume part{along(op_.y, block.y, input->size.y), along(op_.x, block.x, input->size.x),
                        op_.mixes_channels() ? input->size.c : std::min(block.c, input->size.c)};
      const int64_t bytes = bytes_moved(*input, part, depth);
      move(input->region, &Traffic::read, count * bytes);
      fetched += bytes;
    }
    move(op_.output.region, &Traffic::written,
         count * bytes_moved(op_.output, block, op_.output.size.c <= kBrick ? block.c : kBrick));
    cost_.filling = std::max<int64_t>(cost_.filling, fetched / jobs / system_.beat_bytes +
                                                         std::min<int64_t>(multiplying, finishing));
  }

  // Reads and writes have channels of their own.
  Cost finish() {
    cost_.sram_cycles = std::max(cost_.sram.read, cost_.sram.written) / system_.beat_bytes;
    cost_.slow_cycles = std::llround(static_cast<double>(cost_.slow.read + cost_.slow.written) /
                                     system_.slow_bytes_per_cycle);
    return cost_;
  }

  const Chip& chip_;
  const System& system_;
  const Operation& op_;
  Cost cost_;
};

// When the last ones end.
class Ends {
 public:
  int64_t all_but(int64_t running) const {
    return running < std::ssize(ends_) ? ends_.rbegin()[running] : 0;
  }
  void add(int64_t end) { ends_.push_back(end); }

 private:
  std::vector<int64_t> ends_;
};

}  // namespace

System system_of(const Chip& chip) {
  return chip.is_u65 ? System{1000, 16, 12, 500} : System{500, 8, 1, 64};
}

System system_of(const Stream& stream) {
  System system = system_of(*stream.chip);
  system.has_slow_scratch = std::ranges::any_of(stream.operations, [](const Operation& op) {
    return (op.kind == Kind::kCopy ? op.to.region : op.output.region) == kFastRegion;
  });
  return system;
}

Cost cost_of(const Chip& chip, const System& system, const Operation& op) {
  return op.kind == Kind::kCopy ? Estimate(chip, system, op).of_copy()
                                : Estimate(chip, system, op).of_kernel();
}

std::vector<TimedOperation> time_stream(const Stream& stream) {
  const Chip& chip = *stream.chip;
  const System system = system_of(stream);
  std::vector<TimedOperation> all;
  Ends kernels;
  Ends copies;
  int64_t issued = 0;
  int64_t slow_is_free = 0;
  for (const Operation& op : stream.operations) {
    const bool is_copy = op.kind == Kind::kCopy;
    Ends& own = is_copy ? copies : kernels;
    const Cost cost = cost_of(chip, system, op);
    issued =
        std::max({issued, kernels.all_but(op.waits_for_kernels.value_or(kMostRunningKernels)),
                  copies.all_but(op.waits_for_copies.value_or(chip.most_running_copies())),
                  own.all_but((is_copy ? chip.most_running_copies() : kMostRunningKernels) - 1)});
    const int64_t before = own.all_but(0);
    const bool overlaps = is_copy || op.block_dependency > 0;
    const int64_t start = overlaps ? std::max(issued + cost.filling, before)
                                   : std::max(issued, before) + cost.filling;
    if (cost.slow_cycles > 0) slow_is_free = std::max(slow_is_free, start) + cost.slow_cycles;
    const int64_t end = std::max(start + cost.busiest(), cost.slow_cycles > 0 ? slow_is_free : 0);
    all.push_back({cost, is_copy ? 0 : end - before});
    own.add(end);
  }
  if (!all.empty())
    all.back().cycles += std::max<int64_t>(copies.all_but(0) - kernels.all_but(0), 0);
  return all;
}

}  // namespace tegula::ethos
