#include <algorithm>

#include "backends/kernel_constants.h"
#include "backends/opencl/choices/multiplication.h"
#include "backends/opencl/ops/products.h"
#include "base/elements.h"

namespace tegula::opencl {
namespace {

// With more taps, a depthwise sum could exceed the integers that a float holds exactly.
constexpr int64_t kMostDepthwiseTaps = 256;

// One output per work item, summed in 64 bits: for int16, and for very deep sums.
constexpr const char* kWide = R"(
  const int at = id, pixel = QUOTIENT(id, channels), channel = id - pixel * channels;
  const int line = QUOTIENT(pixel, out_width), image = QUOTIENT(line, out_height);
  in += QUOTIENT(channel, group_channels) * depth;
  weights += channel * window_height * window_width * depth;
  long value0 = bias[channel];
  for (int ky = 0; ky < window_height; ++ky) {
    const int y = (line - image * out_height) * stride_y + ky * dilation_y - pad_top;
    for (int kx = 0; kx < window_width; ++kx, weights += depth) {
      const int x = (pixel - line * out_width) * stride_x + kx * dilation_x - pad_left;
      if ((uint)y >= height || (uint)x >= width) continue;
      const int from = ((image * height + y) * width + x) * pitch;
      for (int k = 0; k < depth; ++k) value0 += (in[from + k] - input_zero) * (weights[k] - weight_zero);
    }
  }
  $FINISH
)";

Result<Work> wide_convolution(const Convolution& op, const Site& site, const Scaling& scaling) {
  const Tensor& weights = site.input(1);
  const Tensor& output = site.output();
  Kernel kernel(kWide, output.elements());
  kernel.operations = 8 * output.elements() * element_count(weights.shape, 1);
  site.add_input(kernel, "in");
  site.add_input(kernel, "weights", 1);
  site.add_input(kernel, "bias", 2);
  kernel
      .divisors(
          {{"channels", output.channels()}, {"group_channels", output.channels() / op.groups}})
      .ints({{"depth", weights.channels()},
             {"pitch", site.input().channels()},
             {"input_zero", site.input().zero_point},
             {"weight_zero", weights.zero_point}});
  add_window(kernel, op.window, site.input().shape, output.shape);
  TG_TRY(add_epilogue(kernel, site, scaling, DType::kInt64, 1, 1));
  return Work{kernel};
}

Packed in_panels(const Tensor& weights, const Tiles& tiles) {
  const int64_t panel = tiles.choice.tiling.panel();
  const auto make = [=, &weights] {
    std::vector<uint8_t> packed(tiles.weight_bytes(),
                                static_cast<uint8_t>(tiles.weight_zero_point));
    const int64_t per_group = weights.shape[0] / tiles.groups;
    const int64_t tap_bytes = tiles.depth() * size_of(weights.type);
    const Bytes all = weights.data.decoded();
    const uint8_t* from = all.data();
    for (int64_t channel = 0; channel < weights.shape[0]; ++channel) {
      const int64_t place =
          channel / per_group * tiles.panels_per_group() * panel + channel % per_group;
      int64_t word = place / panel * tiles.words() * panel + place % panel;
      for (int64_t tap = 0; tap < tiles.window.taps(); ++tap, from += tap_bytes) {
        int64_t at = 0;
        for (; at + 4 <= tap_bytes; at += 4, word += panel)
          std::memcpy(&packed[4 * word], from + at, 4);
        if (at == tap_bytes) continue;
        std::memcpy(&packed[4 * word], from + at, tap_bytes - at);
        word += panel;
      }
    }
    return Bytes(std::move(packed));
  };
  return {tiles.weight_bytes(),
          make,
          weights.data.identity(),
          {weights.shape[0], tiles.depth(), tiles.words(), size_of(weights.type), tiles.groups,
           panel, tiles.weight_zero_point}};
}

int64_t largest_in(const Tensor& bias) {
  double largest = 0;
  for (int64_t i = 0; i < bias.elements(); ++i)
    largest = std::max(largest, std::abs(load_element<double>(bias.data.data(), bias.type, i)));
  return static_cast<int64_t>(std::min(largest, 0x1p32));
}

}  // namespace

Result<Work> generate(const Convolution& op, const Site& site) {
  const Tensor& input = site.input();
  const Tensor& weights = site.input(1);
  const Scaling scaling{op.rounding, op.clamp, op.multipliers};
  const bool is_float = input.type == DType::kFloat32;
  if (!is_float) {
    TG_TRY(site.needs(op.rounding));
    if (input.type != DType::kInt8 ||
        !fits_32_bits(op.window.taps(), weights.channels(), largest_in(site.input(2))))
      return wide_convolution(op, site, scaling);
  }
  if (op.groups > 1 && op.groups == input.channels() && op.groups == site.output().channels() &&
      op.window.taps() <= kMostDepthwiseTaps) {
    return depthwise(op, site, scaling);
  }
  if (pads_against_non_finite_weights(site.graph, site.node)) {
    return fail("a weight is NaN or infinite, and the kernel would multiply the padding by it");
  }
  Tiles tiles{op.window,
              input.shape,
              site.output().shape,
              op.groups,
              1,
              is_float,
              is_float ? 0 : weights.zero_point};
  tiles.choose(site);
  Work work;
  TG_TRY(tiles.add_to(work, site, scaling, in_panels(weights, tiles),
                      biases_of(site, input_gain(tiles.choice.multiplication))));
  return work;
}

}  // namespace tegula::opencl
