// Dense and grouped integer convolutions, as matrix products straight from the strip.
#include "backends/cpu/convolution/finish.h"
#include "kernels/pack.h"

namespace tegula::cpu {
namespace {

using kernels::kBlock;
using kernels::Unsigned;

struct Weights {
  Weights(const Layer2d& layer, WeightStore& store)
      : groups(layer.op.groups),
        depth(layer.weights().channels()),
        channels(layer.output().channels() / groups),
        lanes(layer.strips.feed().layout == Layout::kQuads ? kernels::kQuadBlock : kBlock),
        blocks(divide_up(channels, lanes)),
        run(layer.taps_per_run() * depth),
        zero_point(static_cast<int8_t>(layer.weights().zero_point)),
        side(layer.strips.feed().side) {
    const int32_t step = layer.strips.feed().layout == Layout::kQuads ? 4 : 2;
    const int64_t runs = layer.op.window.taps() / layer.taps_per_run();
    for (const int32_t start : layer.run_offsets()) {
      for (int32_t i = 0; i < run; i += step) offsets.push_back(start + i);
    }
    block_step = std::ssize(offsets) * step * lanes;
    const int8_t* rows = layer.weights().data.as<int8_t>().data();
    const bool is_unsigned = side == Unsigned::kWeights;
    const auto pack = [&](int8_t* to) {
      for (int64_t group = 0; group < groups; ++group, to += blocks * block_step) {
        const int8_t* own = rows + group * channels * runs * run;
        if (step == 4) {
          kernels::pack_quads(own, channels, runs, run, zero_point, is_unsigned, to);
        } else {
          kernels::pack_pairs(own, channels, runs, run, zero_point, to);
        }
      }
    };
    packed = store.shared<int8_t>(
        {rows, {groups, channels, runs, run, zero_point, step, is_unsigned ? 1 : 0}},
        groups * blocks * block_step, pack);
    cycles_per_pixel =
        groups * divide_up(channels, kBlock) * (std::ssize(offsets) * (step + 2) / 6 + 3);
  }

  int64_t block(int64_t group, Interval share) const {
    return group * blocks + share.begin / lanes;
  }

  kernels::PairGemm pairs(const Strip& strip, int64_t group, Interval share) const {
    return {strip.windows<int16_t>(group * depth),
            offsets.data(),
            std::ssize(offsets),
            &packed[block(group, share) * block_step],
            block_step,
            share.size(),
            zero_point};
  }

  kernels::QuadGemm quads(const Strip& strip, int64_t group, Interval share) const {
    return {strip.windows<int8_t>(group * depth),
            offsets.data(),
            std::ssize(offsets),
            &packed[block(group, share) * block_step],
            block_step,
            share.size(),
            divide_up(run, 4),
            side,
            -zero_point - (side == Unsigned::kWeights ? 128 : 0),
            strip.excess,
            strip.spare};
  }

  int64_t groups, depth, channels, lanes, blocks, run;  // All but the first per group.
  int8_t zero_point;
  Unsigned side;
  int64_t block_step;
  int64_t cycles_per_pixel;
  std::vector<int32_t> offsets;
  std::span<const int8_t> packed;
};

template <auto kProduct, typename Kernel>
Core requantizing(const Layer2d& layer, const Weights& w, Kernel kernel, WeightStore& store) {
  const auto run = [w, kernel, requantizer = pack_requantizer(layer, w.groups, w.side, store)](
                       const Strip& strip, Interval share, uint8_t* out) {
    for (int64_t group = 0; group < w.groups; ++group) {
      kernels::Requantizer own = requantizer;
      own.blocks += group * divide_up(w.channels, kBlock) + share.begin / kBlock;
      const auto op = (w.*kProduct)(strip, group, share);
      kernel(op, own,
             dense(reinterpret_cast<int8_t*>(out) + group * w.channels + share.begin, op.windows,
                   w.groups * w.channels));
    }
  };
  return {w.channels, w.cycles_per_pixel, run};
}

}  // namespace

Core gemm_core(const Layer2d& layer, WeightStore& store) {
  const Weights w(layer, store);
  const kernels::IntegerKernels& set = layer.set.integer;
  if (layer.strips.feed().layout == Layout::kQuads) {
    return requantizing<&Weights::quads>(layer, w, set.quad_gemm, store);
  }
  if (layer.finishes_in_kernel)
    return requantizing<&Weights::pairs>(layer, w, set.pair_gemm, store);
  const auto run = [w, &set, finish = WideFinish(layer, store),
                    pixel_bytes = layer.output().channels() * size_of(layer.output().type)](
                       const Strip& strip, Interval share, uint8_t* out) {
    for (int64_t group = 0; group < w.groups; ++group) {
      const kernels::PairGemm op = w.pairs(strip, group, share);
      finish.run(set.pair_accumulate, op, 0, group * w.channels + share.begin,
                 dense(out, op.windows, pixel_bytes));
    }
  };
  return {w.channels, w.cycles_per_pixel + 6 * layer.output().channels(), run};
}

}  // namespace tegula::cpu
