#include "backends/cpu/convolution/winograd.h"

#include "backends/cpu/convolution/one_output.h"
#include "backends/cpu/convolution/sharing.h"
#include "backends/plain/arithmetic.h"
#include "kernels/pack.h"

namespace tegula::cpu {
namespace {

using kernels::kFloatBlock;
using kernels::kWinogradPoints;

// With fewer channels the transforms cost what the products save. With fewer tiles, fetching the
// larger weights does.
constexpr int64_t kLeastChannels = 16;
constexpr int64_t kLeastTiles = 16;
constexpr int64_t kLeastTilesFromMemory = 36;
constexpr int64_t kCachedWeightBytes = 256 << 10;

// Output channels that are transformed back at a time.
constexpr int64_t kChannelsAtOnce = 64;

// As [point][block][input channel][kFloatBlock].
void pack_points(const float* weights, int64_t channels, int64_t depth, float* to) {
  const auto spread = [](float a, float b, float c) {
    return std::array{a, (a + b + c) / 2, (a - b + c) / 2, c};
  };
  const int64_t point_step = round_up(channels, kFloatBlock) * depth;
  std::vector<float> block(9 * depth * kFloatBlock);
  const int64_t count = depth * kFloatBlock;
  for (int64_t first = 0; first < channels; first += kFloatBlock, to += count) {
    kernels::pack_floats(weights + first * 9 * depth, std::min(kFloatBlock, channels - first),
                         9 * depth, block.data());
    for (int64_t y = 0; y < 4; ++y) {
      const std::array<float, 3> gain = {spread(1, 0, 0)[y], spread(0, 1, 0)[y],
                                         spread(0, 0, 1)[y]};
      const float* __restrict taps = block.data();
      float* const row = to + 4 * y * point_step;
#ifndef __clang__
#pragma GCC ivdep
#endif
      for (int64_t i = 0; i < count; ++i) {
        const auto column = [&](int64_t x) {
          return gain[0] * taps[x * count + i] + gain[1] * taps[(3 + x) * count + i] +
                 gain[2] * taps[(6 + x) * count + i];
        };
        const std::array<float, 4> points = spread(column(0), column(1), column(2));
        for (int64_t x = 0; x < 4; ++x) row[x * point_step + i] = points[x];
      }
    }
  }
}

class WinogradKernel {
 public:
  WinogradKernel(const Convolution& op, const Site& site)
      : op_(op),
        graph_(site.graph),
        node_(site.node),
        set_(site.set.real),
        in_(site.input().shape),
        out_(site.output().shape),
        depth_(in_[3]),
        channels_(out_[3]),
        across_(divide_up(out_[2], 2)),
        down_(divide_up(out_[1], 2)),
        point_step_(round_up(channels_, kFloatBlock) * depth_),
        sharing_(tiles(), channels_, 4 * kWinogradPoints * point_step_,
                 2 * (site.input().bytes() + site.output().bytes())),
        zeros_(std::max(depth_, kChannelsAtOnce + kFloatBlock)),
        bias_(site.input(2).data.as<float>()) {
    const float* rows = site.input(1).data.as<float>().data();
    weights_ = site.store.shared<float>(
        site.input(1).data, {"winograd", {channels_, depth_}}, kWinogradPoints * point_step_,
        [&](float* to) { pack_points(rows, channels_, depth_, to); });
    const bool is_cached = 4 * kWinogradPoints * point_step_ <= kCachedWeightBytes;
    tiles_at_once_ = is_cached ? 12 : 54;
    // A cache line more, so that the points do not all fall in the same sets of the cache.
    in_step_ = tiles_at_once_ * depth_ + 16;
    out_step_ = tiles_at_once_ * std::min(kChannelsAtOnce + kFloatBlock, channels_) + 16;
  }

  int64_t tiles() const { return out_[0] * down_ * across_; }
  int64_t items() const { return sharing_.items(); }
  int64_t cycles() const { return estimate(tiles(), point_step_); }
  int64_t scratch_bytes() const {
    return 4 * (kWinogradPoints * (in_step_ + out_step_) + kChannelsAtOnce + kFloatBlock);
  }

  void operator()(const Frame& frame, Part part) const {
    auto [tiles, channels] = sharing_.of(part);
    // The transform takes at least a block, so a shorter remainder joins those before it.
    if (channels_ - channels.begin < kFloatBlock) return;
    if (channels_ - channels.end < kFloatBlock) channels.end = channels_;
    auto* const points = reinterpret_cast<float*>(frame.scratch[part.index]);
    for (int64_t first = tiles.begin; first < tiles.end && !channels.empty();
         first += tiles_at_once_) {
      const Interval own = tiles.within({first, first + tiles_at_once_});
      transform_inputs(frame.input<float>(node_), own, points);
      for (int64_t channel = channels.begin; channel < channels.end;) {
        const int64_t left = channels.end - channel;
        const int64_t count = left < kChannelsAtOnce + kFloatBlock ? left : kChannelsAtOnce;
        multiply(points, own, {channel, channel + count}, frame);
        channel += count;
      }
    }
  }

 private:
  // Calls `visit(index, image, y, x)` with the first output pixel of each tile.
  template <typename Visit>
  void for_each(Interval tiles, const Visit& visit) const {
    int64_t x = tiles.begin % across_;
    int64_t y = tiles.begin / across_ % down_;
    int64_t image = tiles.begin / across_ / down_;
    for (int64_t i = 0; i < tiles.size(); ++i) {
      visit(i, image, 2 * y, 2 * x);
      if (++x < across_) continue;
      x = 0;
      if (++y == down_) y = 0, ++image;
    }
  }

  void transform_inputs(const float* input, Interval tiles, float* points) const {
    const int64_t height = in_[1];
    const int64_t width = in_[2];
    for_each(tiles, [&](int64_t tile, int64_t image, int64_t top, int64_t left) {
      std::array<const float*, kWinogradPoints> pixels;
      for (int64_t i = 0; i < kWinogradPoints; ++i) {
        const int64_t y = top + i / 4 - op_.window.y.before;
        const int64_t x = left + i % 4 - op_.window.x.before;
        const bool is_inside = y >= 0 && y < height && x >= 0 && x < width;
        pixels[i] = is_inside ? input + ((image * height + y) * width + x) * depth_ : zeros_.data();
      }
      set_.winograd_in(pixels.data(), depth_, points + tile * depth_, in_step_);
    });
  }

  void multiply(float* points, Interval tiles, Interval channels, const Frame& frame) const {
    auto* const output = frame.output<float>(node_);
    float* const products = points + kWinogradPoints * in_step_;
    float* const discarded = products + kWinogradPoints * out_step_;
    const int32_t offset = 0;
    for (int64_t point = 0; point < kWinogradPoints; ++point) {
      set_.gemm({{points + point * in_step_, 1, tiles.size(), 0, depth_},
                 &offset,
                 1,
                 depth_,
                 &weights_[point * point_step_ + channels.begin * depth_],
                 zeros_.data(),
                 channels.size(),
                 -INFINITY,
                 INFINITY},
                products + point * out_step_, channels.size());
    }
    for_each(tiles, [&](int64_t tile, int64_t image, int64_t top, int64_t left) {
      std::array<float*, 4> pixels;
      for (int64_t i = 0; i < 4; ++i) {
        const int64_t y = top + i / 2;
        const int64_t x = left + i % 2;
        pixels[i] =
            y < out_[1] && x < out_[2]
                ? output + ((image * out_[1] + y) * out_[2] + x) * channels_ + channels.begin
                : discarded;
      }
      const auto transform = [&](Clamp clamp) {
        return set_.winograd_out(products + tile * channels.size(), out_step_,
                                 &bias_[channels.begin], channels.size(), clamp.low, clamp.high,
                                 pixels.data());
      };
      if (transform(op_.clamp)) return;
      transform({});
      for (int64_t i = 0; i < 4; ++i) {
        if (pixels[i] == discarded) continue;
        mend(frame, {image, top + i / 2, left + i % 2, channels.begin},
             {pixels[i], pixels[i] + channels.size()});
      }
    });
  }

  // The transforms add and subtract neighbours, which makes NaN of an infinity and can overflow. So
  // what is not finite is computed again directly. `values` have not been clamped yet.
  void mend(const Frame& frame, OutputPlace at, std::span<float> values) const {
    for (float& value : values) {
      if (!std::isfinite(value)) value = one_output(graph_, node_, frame.input<float>(node_), at);
      value = plain::clamped(value, op_.clamp);
      ++at.channel;
    }
  }

  const Convolution& op_;
  const Graph& graph_;
  const Node& node_;
  const kernels::FloatKernels& set_;
  const Shape& in_;
  const Shape& out_;
  int64_t depth_, channels_, across_, down_, point_step_;
  Sharing sharing_;
  std::vector<float> zeros_;
  std::span<const float> bias_;
  std::span<const float> weights_;
  int64_t tiles_at_once_, in_step_, out_step_;
};

}  // namespace

bool suits_winograd(const Convolution& op, const Graph& graph, const Node& node) {
  const auto is_plain = [](const WindowAxis& axis) {
    return axis.size == 3 && axis.stride == 1 && axis.dilation == 1;
  };
  const Tensor& input = graph.input(node);
  const Shape& out = graph.output(node).shape;
  const int64_t tiles = out[0] * (out[1] / 2) * (out[2] / 2);
  const bool is_heavy = graph.input(node, 1).bytes() > kCachedWeightBytes;
  return input.type == DType::kFloat32 && op.groups == 1 && is_plain(op.window.y) &&
         is_plain(op.window.x) && std::min(input.channels(), out[3]) >= kLeastChannels &&
         tiles >= (is_heavy ? kLeastTilesFromMemory : kLeastTiles);
}

HostKernel winograd(const Convolution& op, const Site& site) {
  const WinogradKernel kernel(op, site);
  return {{}, kernel.scratch_bytes(), kernel, kernel.items(), kernel.cycles()};
}

}  // namespace tegula::cpu
