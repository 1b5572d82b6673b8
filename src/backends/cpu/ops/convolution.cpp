#include "backends/cpu/ops/ops.h"
#include "backends/cpu/strips.h"
#include "backends/kernel_constants.h"

namespace tegula::cpu {
namespace {

using kernels::kBlock;
using kernels::kDepthwiseBlock;

// The kernels address a strip with 32-bit offsets.
constexpr int64_t kMaxScratchBytes = int64_t{1} << 31;

// Channels are shared between workers in multiples of what one tile computes.
constexpr int64_t kChannelGrain = 16;

bool is_depthwise(const Convolution& op, const Tensor& input) {
  return op.groups > 1 && op.groups == input.channels();
}

Strips strips_for(const Convolution& op, const Graph& graph, const Node& node) {
  const Tensor& input = graph.input(node);
  const Tensor& output = graph.output(node);
  return {op.window, input, output, is_depthwise(op, input) ? output.channels() / op.groups : 1};
}

template <typename LaneOf>
std::span<const kernels::Rescale> pack_rescales(const Graph& graph, const Node& node,
                                                int64_t blocks, const LaneOf& lane_of,
                                                WeightStore& store) {
  return store.own<kernels::Rescale>(blocks, [&](kernels::Rescale* packed) {
    const ChannelConstants constants(graph, node);
    for (int64_t channel = 0; channel < std::ssize(constants.bias); ++channel) {
      constants.place(channel, packed, lane_of(channel));
    }
  });
}

// Dense and grouped convolutions, as matrix products straight from the strip.
class GemmWeights {
 public:
  GemmWeights(const Convolution& op, const Graph& graph, const Node& node, const Strips& strips,
              WeightStore& store)
      : groups_(op.groups),
        depth_(graph.input(node).channels() / groups_),
        channels_(graph.output(node).channels() / groups_),
        blocks_(divide_up(channels_, kBlock)) {
    // Taps that lie side by side in the strip form one run, which pads one odd value at most.
    const bool rows_are_runs = groups_ == 1 && op.window.x.dilation == 1;
    const int64_t taps_per_run = rows_are_runs ? op.window.x.size : 1;
    const int64_t run = taps_per_run * depth_;
    const int64_t runs = op.window.taps() / taps_per_run;
    for (int64_t tap = 0; tap < op.window.taps(); tap += taps_per_run) {
      const int64_t start = strips.offset(tap / op.window.x.size, tap % op.window.x.size);
      for (int64_t i = 0; i < run; i += 2) offsets_.push_back(static_cast<int32_t>(start + i));
    }
    block_step_ = std::ssize(offsets_) * 2 * kBlock;
    const auto lane_of = [&](int64_t channel) {
      return channel / channels_ * blocks_ * kBlock + channel % channels_;
    };
    rescales_ = pack_rescales(graph, node, groups_ * blocks_, lane_of, store);

    const Tensor& source = graph.input(node, 1);
    const auto pack = [&](int8_t* packed) {
      const int8_t* from = source.data.as<int8_t>().data();
      for (int64_t channel = 0; channel < groups_ * channels_; ++channel) {
        const int64_t lane = lane_of(channel);
        int8_t* to = packed + lane / kBlock * block_step_ + lane % kBlock * 2;
        for (int64_t r = 0; r < runs; ++r, from += run, to += round_up(run, 2) * kBlock) {
#pragma GCC unroll 8
          for (int64_t i = 0; i + 1 < run; i += 2) std::memcpy(to + i * kBlock, from + i, 2);
          if (run % 2 != 0) to[(run - 1) * kBlock] = from[run - 1];
        }
      }
    };
    weights_ = store.shared<int8_t>({source.data.data(), {groups_, channels_, runs, run}},
                                    groups_ * blocks_ * block_step_, pack);
  }

  int64_t channels() const { return channels_; }
  int64_t cycles_per_pixel() const { return groups_ * blocks_ * (std::ssize(offsets_) / 2 + 4); }
  std::span<const kernels::Rescale> rescales() const { return rescales_; }

  void run(const kernels::KernelSet& set, kernels::Windows windows, Interval channels,
           kernels::Requantizer requantizer, int8_t* out) const {
    for (int64_t group = 0; group < groups_; ++group, windows.input += depth_) {
      const int64_t block = group * blocks_ + channels.begin / kBlock;
      requantizer.blocks = &rescales_[block];
      set.gemm({windows, offsets_.data(), std::ssize(offsets_), &weights_[block * block_step_],
                block_step_, channels.size()},
               requantizer, out + group * channels_ + channels.begin, groups_ * channels_);
    }
  }

 private:
  int64_t groups_, depth_, channels_, blocks_;  // All but the first per group.
  int64_t block_step_;
  std::span<const kernels::Rescale> rescales_;
  std::vector<int32_t> offsets_;
  std::span<const int8_t> weights_;
};

class DepthwiseWeights {
 public:
  DepthwiseWeights(const Convolution& op, const Graph& graph, const Node& node,
                   const Strips& strips, WeightStore& store)
      : channels_(graph.output(node).channels()),
        pairs_(divide_up(op.window.taps(), 2)),
        offsets_(2 * pairs_) {
    const int64_t taps = op.window.taps();
    for (int64_t tap = 0; tap < taps; ++tap) {
      offsets_[tap] =
          static_cast<int32_t>(strips.offset(tap / op.window.x.size, tap % op.window.x.size));
    }
    const int64_t lanes = round_up(channels_, kDepthwiseBlock);
    const auto lane_of = [](int64_t channel) {
      return round_down(channel, kDepthwiseBlock) +
             kernels::kDepthwiseLane[channel % kDepthwiseBlock];
    };
    rescales_ = pack_rescales(graph, node, lanes / kBlock, lane_of, store);

    const Tensor& source = graph.input(node, 1);
    const auto pack = [&](int16_t* packed) {
      const int8_t* from = source.data.as<int8_t>().data();
      for (int64_t channel = 0; channel < channels_; ++channel) {
        const int64_t first = round_down(channel, kDepthwiseBlock);
        int16_t* to = packed + (first * pairs_ + lane_of(channel) - first) * 2;
        for (int64_t tap = 0; tap < taps; ++tap) {
          to[tap / 2 * kDepthwiseBlock * 2 + tap % 2] = int16_t{*from++};
        }
      }
    };
    weights_ =
        store.shared<int16_t>({source.data.data(), {channels_, taps}}, lanes * pairs_ * 2, pack);
  }

  int64_t channels() const { return channels_; }
  int64_t cycles_per_pixel() const { return std::ssize(rescales_) * (pairs_ + 4); }
  std::span<const kernels::Rescale> rescales() const { return rescales_; }

  void run(const kernels::KernelSet& set, kernels::Windows windows, Interval channels,
           kernels::Requantizer requantizer, int8_t* out) const {
    windows.input += channels.begin;
    requantizer.blocks = &rescales_[channels.begin / kBlock];
    set.depthwise(
        {windows, offsets_.data(), pairs_, &weights_[channels.begin * pairs_ * 2], channels.size()},
        requantizer, out + channels.begin, channels_);
  }

 private:
  int64_t channels_, pairs_;
  std::span<const kernels::Rescale> rescales_;
  std::vector<int32_t> offsets_;
  std::span<const int16_t> weights_;
};

template <typename Weights>
class StripKernel {
 public:
  StripKernel(const Convolution& op, const Graph& graph, const Node& node, const Strips& strips,
              WeightStore& store)
      : node_(node),
        set_(kernels::best_kernels()),
        strips_(strips),
        weights_(op, graph, node, strips, store),
        row_bytes_(strips.output_width() * graph.output(node).channels()),
        requantizer_{.range = output_range(graph.output(node), op.clamp)} {
    requantizer_.rectified = kernels::is_rectified(
        weights_.rescales().data(), std::ssize(weights_.rescales()), requantizer_.range);
  }

  // Workers share rows, so that each mostly reads what it wrote itself. With few rows they share
  // channels instead.
  void operator()(const Frame& frame) const {
    const int64_t rows = strips_.output_rows();
    const int64_t cycles = rows * strips_.output_width() * weights_.cycles_per_pixel();
    const int64_t grains = divide_up(weights_.channels(), kChannelGrain);
    const Interval channels{0, weights_.channels()};
    if (rows >= std::min<int64_t>(grains, int64_t{3} * frame.workers.count())) {
      share_out(frame, rows, cycles,
                [&](int worker, Interval share) { run(frame, worker, share, channels); });
    } else {
      share_out(frame, grains, cycles, [&](int worker, Interval share) {
        run(frame, worker, {0, rows}, share.scaled(kChannelGrain).within(channels));
      });
    }
  }

 private:
  void run(const Frame& frame, int worker, Interval rows, Interval channels) const {
    while (!rows.empty()) {
      const Interval strip = strips_.first_strip(rows);
      weights_.run(set_, strips_.widen(set_, frame.input(node_), strip, frame.scratch[worker]),
                   channels, requantizer_, frame.output(node_) + strip.begin * row_bytes_);
      rows.begin = strip.end;
    }
  }

  const Node& node_;
  const kernels::KernelSet& set_;
  Strips strips_;
  Weights weights_;
  int64_t row_bytes_;
  kernels::Requantizer requantizer_;
};

}  // namespace

Status check(const Convolution& op, const Graph& graph, const Node& node) {
  const int64_t bytes = strips_for(op, graph, node).scratch_bytes();
  if (bytes <= kMaxScratchBytes) return {};
  return fail("one strip of its padded input needs {} bytes, and the limit is {}", bytes,
              kMaxScratchBytes);
}

HostKernel prepare(const Convolution& op, const Graph& graph, const Node& node,
                   WeightStore& store) {
  const Strips strips = strips_for(op, graph, node);
  if (is_depthwise(op, graph.input(node))) {
    return {StripKernel<DepthwiseWeights>(op, graph, node, strips, store), strips.scratch_bytes()};
  }
  return {StripKernel<GemmWeights>(op, graph, node, strips, store), strips.scratch_bytes()};
}

}  // namespace tegula::cpu
