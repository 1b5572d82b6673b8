#include <algorithm>

#include "backends/mcu/lowering.h"
#include "base/elements.h"
#include "embedded/kernels/int8_convolution.h"
#include "graph/quantization.h"

namespace tegula::mcu {
namespace {

// Beyond this, a tile's scratch would be megabytes.
constexpr int64_t kDeepestTile = 1 << 18;
// With so few pixels, most of a tile would be wasted.
constexpr int64_t kMostPixelsByRows = 2;

std::vector<int64_t> biases_of(const Tensor& bias) {
  std::vector<int64_t> values;
  for (int64_t i = 0; i < bias.elements(); ++i) {
    values.push_back(load_element<int64_t>(bias.data.data(), bias.type, i));
  }
  return values;
}

// TG_ROUND_TWICE takes only the low 32 bits of a sum in any case.
bool sums_fit_32_bits(const Convolution& op, std::span<const int64_t> biases, int64_t depth) {
  const int64_t room = INT32_MAX - depth * 255 * 255;
  return op.rounding == Rounding::kTwice ||
         std::ranges::all_of(biases, [&](int64_t bias) { return -room <= bias && bias <= room; });
}

Argument channel_constants(const Convolution& op, std::span<const int64_t> biases) {
  const size_t channels = biases.size();
  std::vector<int32_t> values(3 * channels);
  for (size_t i = 0; i < channels; ++i) {
    values[i] = static_cast<int32_t>(biases[i]);
    values[channels + i] = op.multipliers[i].fraction;
    values[2 * channels + i] = op.multipliers[i].exponent;
  }
  return constant(std::move(values));
}

Argument channels_last(const Tensor& weights) {
  const int64_t channels = weights.shape[0];
  const int64_t taps = weights.elements() / channels;
  std::vector<uint8_t> bytes(weights.elements());
  for (int64_t i = 0; i < weights.elements(); ++i) {
    bytes[i % taps * channels + i / taps] = weights.data.data()[i];
  }
  return constant(std::move(bytes));
}

Lowered lower_fast(const Convolution& op, const Site& site, const tg_convolution& shape) {
  constexpr std::string_view kHeader = "int8_convolution.h";
  const bool is_usual = op.rounding == Rounding::kTwice && site.output().type == DType::kInt8;
  const tg_window& window = shape.window;
  const auto with = [&](Kernel usual, Kernel any, Argument weights, std::span<const int64_t> biases,
                        int64_t pixels_at_a_time, int64_t more_scratch) {
    return Lowered{{{is_usual ? usual : any,
                     {parameters(shape), site.in(), std::move(weights),
                      channel_constants(op, biases), site.out(), scratch()}}},
                   {site.lead_of(op.window, pixels_at_a_time)},
                   pixels_at_a_time * TG_BLOCK_ROW_BYTES + more_scratch};
  };
  if (op.groups > 1 && op.groups == window.in_channels && op.groups == window.out_channels) {
    return with(TG_KERNEL_IN(kHeader, tg_convolve_depthwise),
                TG_KERNEL_IN(kHeader, tg_convolve_depthwise_any), channels_last(site.input(1)),
                biases_of(site.input(2)), TG_BLOCK_PIXELS, 0);
  }
  const std::vector<int64_t> folded = folded_bias(site.graph, site.node);
  const bool is_pointwise = tg_is_pointwise(&window) != 0;
  if (is_pointwise && op.groups == 1 && window.pixels <= kMostPixelsByRows) {
    return with(TG_KERNEL_IN(kHeader, tg_convolve_rows),
                TG_KERNEL_IN(kHeader, tg_convolve_rows_any), site.in(1), folded, 1, 0);
  }
  const int32_t depth = narrow(element_count(site.input(1).shape, 1));
  return with(TG_KERNEL_IN(kHeader, tg_convolve_tiles),
              TG_KERNEL_IN(kHeader, tg_convolve_tiles_any), site.in(1), folded, TG_BLOCK_PIXELS,
              tg_tile_bytes(depth) + (is_pointwise ? 0 : depth));
}

}  // namespace

Lowered lower(const Convolution& op, const Site& site) {
  const tg_window window = site.window_of(op.window);
  if (site.is_float()) {
    const tg_float_convolution shape{window, narrow(op.groups), float_range(op.clamp)};
    return {{{TG_KERNEL_IN("convolution.h", tg_convolve_floats),
              {parameters(shape), site.in(), site.in(1), site.in(2), site.out()}}},
            {site.lead_of(op.window, 1)}};
  }
  const tg_convolution shape{window,
                             narrow(op.groups),
                             type_of(site.input()),
                             site.input().zero_point,
                             site.input(1).zero_point,
                             output_of(site.output(), op.rounding, op.clamp)};
  const std::vector<int64_t> biases = biases_of(site.input(2));
  const int64_t depth = element_count(site.input(1).shape, 1);
  if (site.kernels == Kernels::kFast && site.input().type == DType::kInt8 &&
      depth <= kDeepestTile && sums_fit_32_bits(op, biases, depth)) {
    return lower_fast(op, site, shape);
  }
  return {{{TG_KERNEL_IN("convolution.h", tg_convolve_integers),
            {parameters(shape), site.in(), site.in(1), constant(biases), constant(op.multipliers),
             site.out()}}},
          {site.lead_of(op.window, 1)}};
}

}  // namespace tegula::mcu
