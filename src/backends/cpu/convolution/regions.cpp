#include "backends/cpu/convolution/regions.h"

#include "backends/cpu/convolution/float_weights.h"
#include "backends/cpu/convolution/sharing.h"

namespace tegula::cpu {
namespace {

constexpr double kMostShareInside = 0.75;
constexpr int64_t kMostTaps = 49;
// Each region reads the weights again, which so many pixels repay.
constexpr int64_t kLeastPixelsPerRegion = 6;
constexpr int64_t kPixelsAtOnce = 192;

// Neighbouring outputs along one axis, and the taps that are inside for them all.
struct Stretch {
  Interval outputs, taps;
};

std::vector<Stretch> stretches_of(const WindowAxis& axis, int64_t inputs, int64_t outputs) {
  std::vector<Stretch> stretches;
  for (int64_t i = 0; i < outputs; ++i) {
    const auto taps_before = [&](int64_t limit) {
      return std::min(divide_up(std::max<int64_t>(limit - axis.position(i), 0), axis.dilation),
                      axis.size);
    };
    const Interval taps{taps_before(0), taps_before(inputs)};
    if (stretches.empty() || stretches.back().taps != taps) stretches.push_back({{i, i}, taps});
    ++stretches.back().outputs.end;
  }
  return stretches;
}

double share_inside(const std::vector<Stretch>& stretches, const WindowAxis& axis) {
  int64_t taps = 0;
  for (const Stretch& each : stretches) taps += each.outputs.size() * each.taps.size();
  return static_cast<double>(taps) / static_cast<double>(stretches.back().outputs.end * axis.size);
}

struct Region {
  Interval rows, columns;
  int64_t start;  // In an image, of the first tap that the first output has inside it.
  std::vector<int32_t> offsets, weight_offsets;
};

std::vector<Region> regions_of(const Window& window, const Shape& in, const Shape& out) {
  std::vector<Region> regions;
  const std::vector<Stretch> across = stretches_of(window.x, in[2], out[2]);
  for (const Stretch& y : stretches_of(window.y, in[1], out[1])) {
    for (const Stretch& x : across) {
      const auto place = [&](int64_t row, int64_t column) {
        return (window.y.position(y.outputs.begin, row) * in[2] +
                window.x.position(x.outputs.begin, column)) *
               in[3];
      };
      Region region{y.outputs, x.outputs,
                    y.taps.empty() || x.taps.empty() ? 0 : place(y.taps.begin, x.taps.begin)};
      for (int64_t row = y.taps.begin; row < y.taps.end; ++row) {
        for (int64_t column = x.taps.begin; column < x.taps.end; ++column) {
          region.offsets.push_back(static_cast<int32_t>(place(row, column) - region.start));
          region.weight_offsets.push_back(
              static_cast<int32_t>((row * window.x.size + column) * in[3] * kernels::kFloatBlock));
        }
      }
      regions.push_back(std::move(region));
    }
  }
  return regions;
}

}  // namespace

bool suits_regions(const Convolution& op, const Graph& graph, const Node& node) {
  const auto& [y, x] = op.window;
  if (graph.input(node).type != DType::kFloat32 || op.groups > 1 || y.dilation * x.dilation == 1 ||
      op.window.taps() > kMostTaps ||
      element_count(graph.input(node, 1).shape, 1) > INT32_MAX / kernels::kFloatBlock)
    return false;
  const Shape& in = graph.input(node).shape;
  const Shape& out = graph.output(node).shape;
  const std::vector<Stretch> down = stretches_of(y, in[1], out[1]);
  const std::vector<Stretch> across = stretches_of(x, in[2], out[2]);
  return share_inside(down, y) * share_inside(across, x) <= kMostShareInside &&
         out[1] * out[2] >= kLeastPixelsPerRegion * std::ssize(down) * std::ssize(across);
}

HostKernel by_regions(const Convolution& op, const Site& site) {
  const Shape& in = site.input().shape;
  const Shape& out = site.output().shape;
  const int64_t depth = op.window.taps() * in[3];
  const Sharing sharing(out[0] * out[1], out[3], site.input(1).bytes(),
                        site.input().bytes() + site.output().bytes());
  const auto part = [=, &op, &node = site.node, &in, &out, gemm = site.set.real.gemm,
                     regions = regions_of(op.window, in, out),
                     weights = packed_floats(site.input(1).data, {1, out[3], depth}, site.store),
                     bias = packed_floats(site.input(2).data, {1, out[3], 1}, site.store)](
                        const Frame& frame, Part own) {
    const auto [all_rows, channels] = sharing.of(own);
    if (channels.empty()) return;
    auto* const results = reinterpret_cast<float*>(frame.scratch[own.index]);
    for (int64_t image = all_rows.begin / out[1]; image * out[1] < all_rows.end; ++image) {
      for (const Region& region : regions) {
        const int64_t moves = region.offsets.empty() ? 0 : 1;
        const int64_t row_step = moves * op.window.y.stride * in[2] * in[3];
        const int64_t width = region.columns.size();
        const int64_t rows_at_once = divide_up(kPixelsAtOnce, width);
        const Interval rows =
            region.rows.within({all_rows.begin - image * out[1], all_rows.end - image * out[1]});
        for (int64_t row = rows.begin; row < rows.end; row += rows_at_once) {
          const int64_t count = std::min(rows_at_once, rows.end - row);
          gemm({.windows = {frame.input<float>(node) + image * element_count(in, 1) + region.start +
                                (row - region.rows.begin) * row_step,
                            count, width, row_step, moves * op.window.x.stride * in[3]},
                .offsets = region.offsets.data(),
                .runs = std::ssize(region.offsets),
                .run = in[3],
                .weights = &weights[channels.begin * depth],
                .bias = &bias[channels.begin],
                .channels = channels.size(),
                .low = op.clamp.low,
                .high = op.clamp.high,
                .weight_offsets = region.weight_offsets.data(),
                .block_step = depth * kernels::kFloatBlock},
               results, channels.size());
          for (int64_t i = 0; i < count * width; ++i) {
            const int64_t pixel =
                (image * out[1] + row + i / width) * out[2] + region.columns.begin + i % width;
            std::copy_n(results + i * channels.size(), channels.size(),
                        frame.output<float>(node) + pixel * out[3] + channels.begin);
          }
        }
      }
    }
  };
  return {{},
          4 * (kPixelsAtOnce + out[2]) * out[3],
          part,
          sharing.items(),
          estimate(site.output().elements(), depth) / 32};
}

}  // namespace tegula::cpu
