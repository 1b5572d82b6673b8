// Dense and grouped integer convolutions, as matrix products straight from the strip.
#include "backends/cpu/convolution/epilogue.h"
#include "kernels/pack.h"

namespace tegula::cpu {
namespace {

using kernels::kBlock;
using kernels::Unsigned;

// Groups of a few channels would leave most of a vector empty. So neighbours are computed as one
// group, whose weights are zero where they join one group's inputs to another's outputs.
struct MergedGroups {
  explicit MergedGroups(const ConvolutionSite& layer)
      : rows(layer.output().channels()),
        channels(rows / layer.op.groups),
        taps(layer.op.window.taps()),
        depth(layer.weights().channels()) {
    for (int64_t more = 2; more * channels <= kernels::kQuadBlock; ++more) {
      if (layer.op.groups % more == 0) count = more;
    }
  }

  int64_t bytes() const { return rows * taps * depth * count; }

  // Calls `visit(own, merged)` with both offsets of each `depth` weights.
  template <typename Visit>
  void for_each_tap(const Visit& visit) const {
    for (int64_t i = 0; i < rows * taps; ++i)
      visit(i * depth, (i * count + i / taps / channels % count) * depth);
  }

  int64_t rows, channels, taps, depth;
  int64_t count = 1;  // Of groups that become one.
};

struct Weights {
  Weights(const ConvolutionSite& layer, WeightStore& store)
      : merged(layer),
        groups(layer.op.groups / merged.count),
        depth(layer.weights().channels() * merged.count),
        channels(layer.output().channels() / groups),
        lanes(layer.strips.format().layout == StripLayout::kInt8Quads ? kernels::kQuadBlock
                                                                      : kBlock),
        blocks(divide_up(channels, lanes)),
        run(layer.taps_per_run() * depth),
        zero_point(static_cast<int8_t>(layer.weights().zero_point)),
        side(layer.strips.format().side) {
    const int32_t step =
        layer.strips.format().layout == StripLayout::kInt8Quads ? layer.set.integer.quad_step : 2;
    const int64_t runs = layer.op.window.taps() / layer.taps_per_run();
    for (const int32_t start : layer.run_offsets()) {
      for (int32_t i = 0; i < run; i += step) offsets.push_back(start + i);
    }
    steps_per_run = divide_up(run, step);
    block_step = std::ssize(offsets) * step * lanes;
    const bool is_unsigned = side == Unsigned::kWeights;
    const auto pack = [&](int8_t* to) {
      const Bytes decoded = layer.weights().data.decoded();
      const int8_t* rows = decoded.as<int8_t>().data();
      std::vector<int8_t> spread(merged.count > 1 ? merged.bytes() : 0, zero_point);
      if (merged.count > 1) {
        merged.for_each_tap(
            [&](int64_t own, int64_t at) { std::copy_n(rows + own, merged.depth, &spread[at]); });
        rows = spread.data();
      }
      for (int64_t group = 0; group < groups; ++group, to += blocks * block_step) {
        const int8_t* own = rows + group * channels * runs * run;
        if (step > 2) {
          kernels::pack_quads(own, {channels, runs, run, step, is_unsigned}, zero_point, to);
        } else {
          kernels::pack_pairs(own, channels, runs, run, zero_point, to);
        }
      }
    };
    const auto unpack = [shape = kernels::PackedBytes{channels, runs, run, step, is_unsigned},
                         count = groups, group_step = blocks * block_step,
                         merging = merged](const int8_t* from, int8_t* to) {
      std::vector<int8_t> spread(merging.count > 1 ? merging.bytes() : 0);
      int8_t* const rows = spread.empty() ? to : spread.data();
      for (int64_t group = 0; group < count; ++group) {
        kernels::unpack_bytes(from + group * group_step, shape,
                              rows + group * shape.channels * shape.runs * shape.run);
      }
      if (spread.empty()) return;
      merging.for_each_tap(
          [&](int64_t own, int64_t at) { std::copy_n(rows + at, merging.depth, to + own); });
    };
    packed = store.in_place_of<int8_t>(
        layer.weights().data,
        {"byte blocks", {groups, channels, runs, run, zero_point, step, is_unsigned ? 1 : 0}},
        groups * blocks * block_step, pack, unpack);
    cycles_per_pixel =
        groups * divide_up(channels, kBlock) * (std::ssize(offsets) * (step + 2) / 6 + 3);
  }

  int64_t block(int64_t group, Interval share) const {
    return group * blocks + share.begin / lanes;
  }

  // Large weights come from far away, so each piece serves all of a strip while the next is
  // fetched.
  int64_t channels_at_once(const Strip& strip) const {
    constexpr int64_t kLargeBytes = 64 << 10;
    return blocks * block_step > kLargeBytes && strip.rows * strip.columns > 6 ? 64 : channels;
  }

  kernels::Upcoming bytes_of(int64_t group, Interval share) const {
    return {reinterpret_cast<const uint8_t*>(&packed[block(group, share) * block_step]),
            divide_up(share.size(), lanes) * block_step};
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
            steps_per_run,
            side,
            -zero_point - (side == Unsigned::kWeights ? 128 : 0),
            strip.excess,
            strip.spare};
  }

  MergedGroups merged;
  int64_t groups, depth, channels, lanes, blocks, run;  // All but the first per group.
  int8_t zero_point;
  Unsigned side;
  int64_t steps_per_run, block_step;
  int64_t cycles_per_pixel;
  std::vector<int32_t> offsets;
  std::span<const int8_t> packed;
};

template <auto kProduct, typename Out = int8_t, typename Kernel>
StripKernel requantizing(const ConvolutionSite& layer, Kernel kernel, WeightStore& store) {
  // First, since it reads the weights, which would afterwards have to be unpacked.
  const kernels::Requantizer requantizer = pack_requantizer(
      layer, layer.op.groups / MergedGroups(layer).count, layer.strips.format().side, store);
  const Weights w(layer, store);
  const auto run = [w, kernel, requantizer](const Strip& strip, Interval share, uint8_t* out) {
    const int64_t most = w.channels_at_once(strip);
    for (int64_t group = 0; group < w.groups; ++group) {
      for (int64_t first = share.begin; first < share.end; first += most) {
        const Interval own{first, std::min(first + most, share.end)};
        kernels::Requantizer scaling = requantizer;
        scaling.blocks += group * divide_up(w.channels, kBlock) + first / kBlock;
        auto op = (w.*kProduct)(strip, group, own);
        if (own.end < share.end)
          op.windows.upcoming = w.bytes_of(group, share.within({own.end, own.end + most}));
        kernel(op, scaling,
               dense(reinterpret_cast<Out*>(out) + group * w.channels + first, op.windows,
                     w.groups * w.channels));
      }
    }
  };
  return {w.channels, w.cycles_per_pixel, run};
}

}  // namespace

StripKernel gemm_strips(const ConvolutionSite& layer, WeightStore& store) {
  const kernels::IntegerKernels& set = layer.set.integer;
  if (layer.strips.format().layout == StripLayout::kInt8Quads) {
    if (!layer.gives_sums) return requantizing<&Weights::quads>(layer, set.quad_gemm, store);
    const auto sums = [kernel = set.quad_sums](
                          const kernels::QuadGemm& op, const kernels::Requantizer& own,
                          kernels::Pixels<int32_t> out) { kernel(op, own.blocks, out); };
    return requantizing<&Weights::quads, int32_t>(layer, sums, store);
  }
  if (layer.has_kernel_epilogue) return requantizing<&Weights::pairs>(layer, set.pair_gemm, store);
  const WideEpilogue epilogue(layer, store);
  const Weights w(layer, store);
  const auto run = [w, &set, epilogue,
                    pixel_bytes = layer.output().channels() * size_of(layer.output().type)](
                       const Strip& strip, Interval share, uint8_t* out) {
    for (int64_t group = 0; group < w.groups; ++group) {
      const kernels::PairGemm op = w.pairs(strip, group, share);
      epilogue.run(set.pair_accumulate, op, 0, group * w.channels + share.begin,
                   dense(out, op.windows, pixel_bytes));
    }
  };
  return {w.channels, w.cycles_per_pixel + 6 * layer.output().channels(), run};
}

}  // namespace tegula::cpu
