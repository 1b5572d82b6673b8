#include "backends/cpu/convolution/winograd.h"

#include "backends/cpu/convolution/one_output.h"
#include "backends/cpu/convolution/sharing.h"
#include "backends/plain/arithmetic.h"
#include "kernels/pack.h"
#include "kernels/vectorised.h"

namespace tegula::cpu {
namespace {

using kernels::kFloatBlock;

// With fewer channels the transforms cost what the products save. With fewer tiles, fetching the
// larger weights does.
constexpr int64_t kLeastChannels = 16;
constexpr int64_t kLeastTiles = 16;
constexpr int64_t kLeastTilesFromMemory = 36;
constexpr int64_t kCachedWeightBytes = 256 << 10;

constexpr int64_t kLargeWeightBytes = 1 << 20;
constexpr int64_t kMostPoints = 36;
// Output channels that are transformed back at a time.
constexpr int64_t kOutputsAtOnce = 64;

// Larger tiles need 2.25 products for each output and not 4, but their weights take 4 times the
// room and not 1.8. So they must be many, and mostly inside the map.
int64_t tile_side(const Shape& out, int64_t weight_bytes) {
  const auto products = [&](int64_t side) {
    return out[0] * divide_up(out[1], side) * divide_up(out[2], side) * (side + 2) * (side + 2);
  };
  const int64_t least_tiles = weight_bytes > kLargeWeightBytes ? 48 : 24;
  return products(4) >= 36 * least_tiles && 4 * products(4) <= 3 * products(2) ? 4 : 2;
}

// What each of three taps adds to each point along one axis.
std::vector<std::array<float, 3>> gains_of(int64_t side) {
  if (side == 2) return {{1, 0, 0}, {0.5, 0.5, 0.5}, {0.5, -0.5, 0.5}, {0, 0, 1}};
  constexpr float kSixth = 1.0F / 6;
  return {{0.25, 0, 0},
          {-kSixth, -kSixth, -kSixth},
          {-kSixth, kSixth, -kSixth},
          {kSixth / 4, kSixth / 2, kSixth},
          {kSixth / 4, -kSixth / 2, kSixth},
          {0, 0, 1}};
}

// As [point][block][input channel][kFloatBlock].
void pack_points(const float* weights, int64_t channels, int64_t depth, int64_t side, float* to) {
  const std::vector<std::array<float, 3>> gains = gains_of(side);
  const int64_t point_step = round_up(channels, kFloatBlock) * depth;
  const int64_t count = depth * kFloatBlock;
  std::vector<float> block(9 * count);
  std::vector<float> columns(3 * count);
  const kernels::Vectorised mix(
      [](std::array<float, 3> gain, const float* taps, int64_t step, float* __restrict out) {
        for (int64_t i = 0; i < step; ++i)
          out[i] = gain[0] * taps[i] + gain[1] * taps[step + i] + gain[2] * taps[2 * step + i];
      });
  for (int64_t first = 0; first < channels; first += kFloatBlock, to += count) {
    kernels::pack_floats(weights + first * 9 * depth, std::min(kFloatBlock, channels - first),
                         9 * depth, block.data());
    int64_t point = 0;
    for (const auto& down : gains) {
      mix(down, block.data(), 3 * count, columns.data());
      for (const auto& across : gains)
        mix(across, columns.data(), count, to + point++ * point_step);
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
        side_(tile_side(out_, site.input(1).bytes())),
        points_((side_ + 2) * (side_ + 2)),
        across_(divide_up(out_[2], side_)),
        down_(divide_up(out_[1], side_)),
        point_step_(round_up(channels_, kFloatBlock) * depth_),
        sharing_(tiles(), channels_, 4 * points_ * point_step_,
                 2 * (site.input().bytes() + site.output().bytes())),
        zeros_(std::max(depth_, kOutputsAtOnce + kFloatBlock)),
        bias_(site.input(2).data.as<float>()) {
    const float* rows = site.input(1).data.as<float>().data();
    weights_ = site.store.shared<float>(
        site.input(1).data, {"winograd", {channels_, depth_, side_}}, points_ * point_step_,
        [&](float* to) { pack_points(rows, channels_, depth_, side_, to); });
    const bool is_cached = 4 * points_ * point_step_ <= kCachedWeightBytes;
    tiles_at_once_ = is_cached ? 12 : side_ == 2 ? 54 : 24;
    // Equal shares leave no short last one.
    tiles_at_once_ =
        round_up(divide_up(tiles(), std::max<int64_t>(tiles() / tiles_at_once_, 1)), 6);
    // A cache line more, so that the points do not all fall in the same sets of the cache.
    in_step_ = tiles_at_once_ * depth_ + 16;
    out_step_ = tiles_at_once_ * std::min(kOutputsAtOnce + kFloatBlock, channels_) + 16;
  }

  int64_t tiles() const { return out_[0] * down_ * across_; }
  int64_t items() const { return sharing_.items(); }
  int64_t cycles() const { return estimate(tiles(), point_step_ * points_ / 16); }
  int64_t scratch_bytes() const {
    return 4 * (points_ * (in_step_ + out_step_) + kOutputsAtOnce + kFloatBlock);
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
        const int64_t count = left < kOutputsAtOnce + kFloatBlock ? left : kOutputsAtOnce;
        multiply(points, own, {channel, channel + count}, frame);
        channel += count;
      }
    }
  }

 private:
  const kernels::WinogradKernels& transforms() const {
    return side_ == 2 ? set_.small_winograd : set_.large_winograd;
  }

  // Calls `visit(index, image, y, x)` with the first output pixel of each tile.
  template <typename Visit>
  void for_each(Interval tiles, const Visit& visit) const {
    int64_t x = tiles.begin % across_;
    int64_t y = tiles.begin / across_ % down_;
    int64_t image = tiles.begin / across_ / down_;
    for (int64_t i = 0; i < tiles.size(); ++i) {
      visit(i, image, side_ * y, side_ * x);
      if (++x < across_) continue;
      x = 0;
      if (++y == down_) y = 0, ++image;
    }
  }

  void transform_inputs(const float* input, Interval tiles, float* points) const {
    const int64_t height = in_[1];
    const int64_t width = in_[2];
    for_each(tiles, [&](int64_t tile, int64_t image, int64_t top, int64_t left) {
      std::array<const float*, kMostPoints> pixels;
      const float** next = pixels.data();
      top -= op_.window.y.before;
      left -= op_.window.x.before;
      for (int64_t y = top; y < top + side_ + 2; ++y) {
        for (int64_t x = left; x < left + side_ + 2; ++x) {
          const bool is_inside = y >= 0 && y < height && x >= 0 && x < width;
          *next++ = is_inside ? input + ((image * height + y) * width + x) * depth_ : zeros_.data();
        }
      }
      transforms().in(pixels.data(), depth_, points + tile * depth_, in_step_);
    });
  }

  void multiply(float* points, Interval tiles, Interval channels, const Frame& frame) const {
    auto* const output = frame.output<float>(node_);
    float* const products = points + points_ * in_step_;
    float* const discarded = products + points_ * out_step_;
    const int32_t offset = 0;
    for (int64_t point = 0; point < points_; ++point) {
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
      std::array<float*, 16> pixels;
      float** next = pixels.data();
      for (int64_t y = top; y < top + side_; ++y) {
        for (int64_t x = left; x < left + side_; ++x) {
          *next++ =
              y < out_[1] && x < out_[2]
                  ? output + ((image * out_[1] + y) * out_[2] + x) * channels_ + channels.begin
                  : discarded;
        }
      }
      const auto transform = [&](Clamp clamp) {
        return transforms().out(products + tile * channels.size(), out_step_,
                                &bias_[channels.begin], channels.size(), clamp.low, clamp.high,
                                pixels.data());
      };
      if (transform(op_.clamp)) return;
      transform({});
      for (int64_t i = 0; i < side_ * side_; ++i) {
        if (pixels[i] == discarded) continue;
        mend(frame, {image, top + i / side_, left + i % side_, channels.begin},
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
  int64_t depth_, channels_, side_, points_, across_, down_, point_step_;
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
