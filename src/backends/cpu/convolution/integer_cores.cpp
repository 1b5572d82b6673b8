#include "backends/cpu/convolution/core.h"
#include "backends/kernel_constants.h"
#include "base/elements.h"
#include "kernels/pack.h"

namespace tegula::cpu {
namespace {

using kernels::kBlock;
using kernels::kDepthwiseBlock;

// The vector kernels finish int8 to int8 with the usual rounding. All else gets its sums from them,
// and is finished here, in 64 bits.
bool finishes_in_kernel(const Layer2d& layer) {
  return layer.graph.input(layer.node).type == DType::kInt8 &&
         layer.output().type == DType::kInt8 && layer.op.rounding == Rounding::kTwice;
}

class WideFinish {
 public:
  WideFinish(const Layer2d& layer, WeightStore& store)
      : op_(layer.op), output_(layer.output()), range_(range_of(output_.type, op_.clamp)) {
    bias_ = store.own<int64_t>(output_.channels(), [&](int64_t* to) {
      std::ranges::copy(folded_bias(layer.graph, layer.node), to);
    });
  }

  void operator()(const int64_t* sums, int64_t pixel, Interval channels, uint8_t* out) const {
    const int64_t first = pixel * output_.channels();
    for (int64_t c = channels.begin; c < channels.end; ++c) {
      const auto sum = static_cast<int64_t>(static_cast<uint64_t>(bias_[c]) + *sums++);
      store_element(out, output_.type, first + c,
                    requantize(op_.rounding, sum, op_.multipliers[c], output_.zero_point, range_));
    }
  }

 private:
  const Convolution& op_;
  const Tensor& output_;
  IntegerRange range_;
  std::span<const int64_t> bias_;
};

template <typename LaneOf>
kernels::Requantizer pack_requantizer(const Layer2d& layer, int64_t blocks, const LaneOf& lane_of,
                                      WeightStore& store) {
  const auto packed = store.own<kernels::Rescale>(blocks, [&](kernels::Rescale* to) {
    const ChannelConstants constants(layer.graph, layer.node);
    for (int64_t channel = 0; channel < std::ssize(constants.bias); ++channel) {
      constants.place(channel, to, lane_of(channel));
    }
  });
  const kernels::OutputRange range = output_range(layer.output(), layer.op.clamp);
  return {packed.data(), range, kernels::is_rectified(packed.data(), std::ssize(packed), range)};
}

// Dense and grouped convolutions, as matrix products straight from the strip.
struct GemmWeights {
  GemmWeights(const Layer2d& layer, WeightStore& store)
      : groups(layer.op.groups),
        depth(layer.weights().channels()),
        channels(layer.output().channels() / groups),
        blocks(divide_up(channels, kBlock)),
        zero_point(static_cast<int8_t>(layer.weights().zero_point)) {
    const int64_t run = layer.taps_per_run() * depth;
    const int64_t runs = layer.op.window.taps() / layer.taps_per_run();
    for (const int32_t start : layer.run_offsets()) {
      for (int32_t i = 0; i < run; i += 2) offsets.push_back(start + i);
    }
    block_step = std::ssize(offsets) * 2 * kBlock;
    const int8_t* rows = layer.weights().data.as<int8_t>().data();
    const auto pack = [&](int8_t* to) {
      for (int64_t group = 0; group < groups; ++group) {
        kernels::pack_pairs(rows + group * channels * runs * run, channels, runs, run, zero_point,
                            to + group * blocks * block_step);
      }
    };
    packed = store.shared<int8_t>({rows, {groups, channels, runs, run, zero_point}},
                                  groups * blocks * block_step, pack);
  }

  int64_t block(int64_t group, Interval share) const {
    return group * blocks + share.begin / kBlock;
  }
  int64_t cycles_per_pixel() const { return groups * blocks * (std::ssize(offsets) / 2 + 4); }

  kernels::Gemm product(const Strip& strip, int64_t group, Interval share) const {
    return {strip.windows<int16_t>(group * depth),
            offsets.data(),
            std::ssize(offsets),
            &packed[block(group, share) * block_step],
            block_step,
            share.size(),
            zero_point};
  }

  int64_t groups, depth, channels, blocks;  // All but the first per group.
  int8_t zero_point;
  int64_t block_step;
  std::vector<int32_t> offsets;
  std::span<const int8_t> packed;
};

Core gemm_core(const Layer2d& layer, WeightStore& store) {
  const GemmWeights w(layer, store);
  const kernels::Requantizer requantizer = pack_requantizer(
      layer, w.groups * w.blocks,
      [&](int64_t c) {
        return w.groups == 1 ? c : c / w.channels * w.blocks * kBlock + c % w.channels;
      },
      store);
  const auto run = [w, requantizer, gemm = kernels::best_kernels().gemm](
                       const Strip& strip, Interval share, uint8_t* out) {
    for (int64_t group = 0; group < w.groups; ++group) {
      kernels::Requantizer own = requantizer;
      own.blocks += w.block(group, share);
      gemm(w.product(strip, group, share), own,
           reinterpret_cast<int8_t*>(out) + group * w.channels + share.begin,
           w.groups * w.channels);
    }
  };
  return {w.channels, w.cycles_per_pixel(), run};
}

constexpr int64_t kWidePixels = 12;
constexpr int64_t kWideChannels = 32;
using WideSums = std::array<int64_t, kWidePixels * kWideChannels>;

WideSums wide_sums(const kernels::KernelSet& set, kernels::Gemm gemm) {
  // Two products of an int16 and a weight are below 2^24, so this many pairs fit an int32.
  constexpr int64_t kPairsAtOnce = 127;
  const int64_t count = gemm.windows.columns * kWideChannels;
  WideSums totals{};
  for (int64_t left = gemm.pairs; left > 0; left -= gemm.pairs) {
    gemm.pairs = std::min(left, kPairsAtOnce);
    std::array<int32_t, kWidePixels * kWideChannels> sums;
    std::fill_n(sums.begin(), count, 0);
    set.gemm_accumulate(gemm, sums.data(), kWideChannels);
    for (int64_t i = 0; i < count; ++i) totals[i] += sums[i];
    gemm.offsets += gemm.pairs;
    gemm.weights += gemm.pairs * 2 * kBlock;
  }
  return totals;
}

Core wide_gemm_core(const Layer2d& layer, WeightStore& store) {
  const GemmWeights w(layer, store);
  const auto run = [w, finish = WideFinish(layer, store), &set = kernels::best_kernels()](
                       const Strip& strip, Interval share, uint8_t* out) {
    strip.for_each_line(kWidePixels, [&](const Strip& line, int64_t first_pixel) {
      for (int64_t group = 0; group < w.groups; ++group) {
        for (int64_t first = share.begin; first < share.end; first += kWideChannels) {
          const Interval part = share.within({first, first + kWideChannels});
          const WideSums sums = wide_sums(set, w.product(line, group, part));
          for (int64_t pixel = 0; pixel < line.columns; ++pixel) {
            finish(&sums[pixel * kWideChannels], first_pixel + pixel,
                   {group * w.channels + part.begin, group * w.channels + part.end}, out);
          }
        }
      }
    });
  };
  return {w.channels, 4 * w.cycles_per_pixel(), run};
}

// As [block][pair of taps][lane][2], less their zero point.
template <typename LaneOf>
std::span<const int16_t> pack_depthwise(const Layer2d& layer, const LaneOf& lane_of,
                                        WeightStore& store) {
  const int64_t channels = layer.output().channels();
  const int64_t taps = layer.op.window.taps();
  const int32_t zero_point = layer.weights().zero_point;
  const int8_t* rows = layer.weights().data.as<int8_t>().data();
  const auto pack = [&](int16_t* packed) {
    for (int64_t channel = 0; channel < channels; ++channel) {
      const int64_t first = round_down(channel, kDepthwiseBlock);
      int16_t* to = packed + first * round_up(taps, 2) + 2 * (lane_of(channel) - first);
      for (int64_t tap = 0; tap < taps; ++tap) {
        to[tap / 2 * kDepthwiseBlock * 2 + tap % 2] =
            static_cast<int16_t>(rows[channel * taps + tap] - zero_point);
      }
    }
  };
  return store.shared<int16_t>({rows, {channels, taps, zero_point}},
                               round_up(channels, kDepthwiseBlock) * round_up(taps, 2), pack);
}

Core depthwise_core(const Layer2d& layer, WeightStore& store) {
  const int64_t channels = layer.output().channels();
  const int64_t blocks = round_up(channels, kDepthwiseBlock) / kBlock;
  std::vector<int32_t> offsets = layer.run_offsets();
  offsets.resize(round_up(std::ssize(offsets), 2));
  const int64_t taps = std::ssize(offsets);
  const auto lane_of = [](int64_t channel) {
    return round_down(channel, kDepthwiseBlock) +
           kernels::kDepthwiseLane[channel % kDepthwiseBlock];
  };
  const std::span<const int16_t> weights = pack_depthwise(layer, lane_of, store);

  if (finishes_in_kernel(layer)) {
    const auto run = [=, requantizer = pack_requantizer(layer, blocks, lane_of, store),
                      kernel = kernels::best_kernels().depthwise](const Strip& strip,
                                                                  Interval share, uint8_t* out) {
      kernels::Requantizer own = requantizer;
      own.blocks += share.begin / kBlock;
      kernel({strip.windows<int16_t>(share.begin), offsets.data(), taps / 2,
              &weights[share.begin * taps], share.size()},
             own, reinterpret_cast<int8_t*>(out) + share.begin, channels);
    };
    return {channels, blocks * (taps / 2 + 4), run};
  }
  const auto run = [=, finish = WideFinish(layer, store)](const Strip& strip, Interval share,
                                                          uint8_t* out) {
    strip.for_each_line(1, [&](const Strip& pixel, int64_t index) {
      for (int64_t first = share.begin; first < share.end; first += kDepthwiseBlock) {
        std::array<int64_t, kDepthwiseBlock> sums{};
        const int16_t* window = pixel.windows<int16_t>(first).input;
        for (int64_t tap = 0; tap < taps; tap += 2) {
          const int16_t* pairs = &weights[first * taps + tap * kDepthwiseBlock];
          for (int64_t i = 0; i < kDepthwiseBlock; ++i) {
            const int16_t* both = pairs + 2 * kernels::kDepthwiseLane[i];
            sums[i] += window[offsets[tap] + i] * both[0] + window[offsets[tap + 1] + i] * both[1];
          }
        }
        finish(sums.data(), index, share.within({first, first + kDepthwiseBlock}), out);
      }
    });
  };
  return {channels, channels * (taps + 8), run};
}

}  // namespace

Core integer_core(const Layer2d& layer, WeightStore& store) {
  if (layer.is_depthwise) return depthwise_core(layer, store);
  return finishes_in_kernel(layer) ? gemm_core(layer, store) : wide_gemm_core(layer, store);
}

}  // namespace tegula::cpu
