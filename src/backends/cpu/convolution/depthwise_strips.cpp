// Integer depthwise convolutions, on pairs of rows. A window starts on the upper or the lower row
// of a pair, and each of the two has its own table of steps, with a weight of 0 where a step has no
// tap.
#include "backends/cpu/convolution/epilogue.h"

namespace tegula::cpu {
namespace {

using kernels::kBlock;
using kernels::RowPair;

struct Steps {
  std::vector<int32_t> offsets;
  std::span<const RowPair> weights;
};

Steps steps_of(const ConvolutionSite& layer, int64_t starts_lower, WeightStore& store) {
  const WindowAxis& y = layer.op.window.y;
  const WindowAxis& x = layer.op.window.x;
  const int64_t distance = RowPairing(y).distance;
  // Counts rows that are `distance` apart, from the upper one of the first pair.
  const auto place = [&](int64_t tap) { return starts_lower + tap * y.dilation / distance; };
  Steps steps;
  std::vector<int64_t> first_step;  // For each row of taps.
  for (int64_t tap = 0; tap < y.size; ++tap) {
    if (tap == 0 || place(tap) / 2 != place(tap - 1) / 2) {
      for (int64_t column = 0; column < x.size; ++column) {
        steps.offsets.push_back(static_cast<int32_t>(
            layer.strips.offset(place(tap) / 2 * distance, column * x.dilation)));
      }
    }
    first_step.push_back(std::ssize(steps.offsets) - x.size);
  }

  const int64_t channels = layer.output().channels();
  const int64_t count = std::ssize(steps.offsets);
  const int32_t zero_point = layer.weights().zero_point;
  const int8_t* rows = layer.weights().data.as<int8_t>().data();
  const auto pack = [&](RowPair* packed) {
    for (int64_t tap = 0; tap < y.size; ++tap) {
      const auto half = place(tap) % 2 == 0 ? &RowPair::upper : &RowPair::lower;
      for (int64_t c = 0; c < channels; ++c) {
        const int8_t* from = rows + (c * y.size + tap) * x.size;
        RowPair* to = packed + (c / kBlock * count + first_step[tap]) * kBlock + c % kBlock;
        for (int64_t column = 0; column < x.size; ++column) {
          to[column * kBlock].*half = static_cast<int16_t>(from[column] - zero_point);
        }
      }
    }
  };
  steps.weights = store.shared<RowPair>(
      layer.weights().data,
      {"row pairs", {channels, y.size, x.size, zero_point, starts_lower, y.dilation / distance}},
      round_up(channels, 2 * kBlock) * count, pack);
  return steps;
}

class Phases {
 public:
  Phases(const ConvolutionSite& layer, WeightStore& store)
      : pairing_(layer.op.window.y),
        stride_(layer.op.window.y.stride),
        period_(stride_ % 2 == 0 ? 1 : 2 * pairing_.distance),
        pair_step_(layer.strips.offset(1, 0)),
        pixel_bytes_(layer.output().channels() * size_of(layer.output().type)) {
    steps_[0] = steps_of(layer, 0, store);
    if (period_ > 1 && layer.strips.output_height() > pairing_.distance) {
      steps_[1] = steps_of(layer, 1, store);
    }
  }

  int64_t steps() const { return std::ssize(steps_[0].offsets); }

  /// Calls `visit(op, pixels)` for each set of output rows whose windows lie alike in their pairs.
  template <typename Visit>
  void for_each(const Strip& strip, Interval share, uint8_t* out, const Visit& visit) const {
    const int64_t row_step = period_ * stride_ / 2 * pair_step_;
    const int64_t row_bytes = strip.columns * pixel_bytes_;
    for (int64_t phase = 0; phase < std::min(period_, strip.rows); ++phase) {
      const Steps& own = steps_[pairing_.is_lower(phase * stride_) ? 1 : 0];
      const int64_t count = std::ssize(own.offsets);
      Strip rows{strip.start, divide_up(strip.rows - phase, period_), strip.columns, row_step,
                 strip.column_step};
      rows.upcoming.bytes = strip.upcoming.bytes / period_;
      rows.upcoming.start = strip.upcoming.start + phase * rows.upcoming.bytes;
      visit(kernels::Depthwise{rows.windows<RowPair>(
                                   pairing_.pair_of(phase * stride_) * pair_step_ + share.begin),
                               own.offsets.data(), count, &own.weights[share.begin * count],
                               count * kBlock, share.size()},
            kernels::Pixels<uint8_t>{out + phase * row_bytes, period_ * row_bytes,
                                     strip.columns == 1 ? period_ * row_bytes : pixel_bytes_});
    }
  }

 private:
  RowPairing pairing_;
  int64_t stride_, period_, pair_step_, pixel_bytes_;
  std::array<Steps, 2> steps_;
};

}  // namespace

StripKernel depthwise_strips(const ConvolutionSite& layer, WeightStore& store) {
  const int64_t channels = layer.output().channels();
  const Phases phases(layer, store);
  const int64_t cycles = divide_up(channels, kBlock) * (phases.steps() * 2 / 3 + 5);
  const kernels::IntegerKernels& set = layer.set.integer;
  if (layer.has_kernel_epilogue) {
    const auto run = [phases, &set,
                      requantizer = pack_requantizer(layer, 1, kernels::Unsigned::kNeither, store)](
                         const Strip& strip, Interval share, uint8_t* out) {
      kernels::Requantizer own = requantizer;
      own.blocks += share.begin / kBlock;
      phases.for_each(strip, share, out, [&](const kernels::Depthwise& op, auto to) {
        set.depthwise(
            op, own,
            {reinterpret_cast<int8_t*>(to.start) + share.begin, to.row_step, to.column_step});
      });
    };
    return {channels, cycles, run};
  }
  const auto run = [phases, &set, epilogue = WideEpilogue(layer, store)](
                       const Strip& strip, Interval share, uint8_t* out) {
    phases.for_each(strip, share, out, [&](const kernels::Depthwise& op, auto to) {
      epilogue.run(set.depthwise_accumulate, op, 1, share.begin, to);
    });
  };
  return {channels, cycles + 6 * channels, run};
}

}  // namespace tegula::cpu
