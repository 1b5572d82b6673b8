#include <algorithm>

#include "backends/kernel_constants.h"
#include "backends/opencl/ops/products.h"
#include "base/elements.h"

namespace tegula::opencl {
namespace {

// With more taps, a depthwise sum could exceed the integers that a float holds exactly.
constexpr int64_t kMostDepthwiseTaps = 256;

// One output per work item, summed in 64 bits: for int16, and for the sums and rounding rules that
// the vector kernels cannot handle.
constexpr std::string_view kWide = R"(
  const int channel = id % $OC, pixel = id / $OC;
  long sum = bias[channel];
  for (int tap = 0; tap < $KH * $KW; ++tap) {
    const int y = pixel / $OW % $OH * $SY + tap / $KW * $DY - $TOP;
    const int x = pixel % $OW * $SX + tap % $KW * $DX - $LEFT;
    if ((uint)y >= $H || (uint)x >= $W) continue;
    const int at = ((pixel / ($OW * $OH) * $H + y) * $W + x) * $C + channel / ($OC / $GROUPS) * $DEPTH;
    for (int k = 0; k < $DEPTH; ++k) {
      sum += (in[at + k] - $ZERO) * (weights[(channel * $KH * $KW + tap) * $DEPTH + k] - $WEIGHT_ZERO);
    }
  }
  out[id] = $EPILOGUE;
)";

Kernel wide_kernel(const Convolution& op, const Site& site, const Epilogue& epilogue) {
  const Fields fields = {
      {"GROUPS", op.groups},
      {"DEPTH", site.input(1).channels()},
      {"ZERO", site.input().zero_point},
      {"WEIGHT_ZERO", site.input(1).zero_point},
      {"EPILOGUE", epilogue.of_sum("multipliers[2 * channel]", "multipliers[2 * channel + 1]")}};
  return {{site.reads("in"), site.reads("weights", 1), site.reads("bias", 2),
           table("multipliers", "int", op.multipliers), site.writes()},
          filled(kWide, fields + window_fields(op.window, site.input().shape, site.output().shape)),
          site.output().elements()};
}

Packed in_blocks(const Tensor& weights, const Tiles& tiles) {
  const int64_t width = size_of(weights.type);
  const int64_t count = element_count(weights.shape, 1);
  const int64_t per_group = weights.shape[0] / tiles.groups;
  const int64_t padded = tiles.blocks_per_group() * tiles.lanes;
  const int64_t bytes = tiles.groups * padded * count * width;
  const auto make = [=, &weights, lanes = tiles.lanes] {
    std::vector<uint8_t> packed(bytes);
    with_element_type(weights.type, [&]<typename T>(T /*zero*/) {
      const T* from = weights.data.as<T>().data();
      for (int64_t channel = 0; channel < weights.shape[0]; ++channel) {
        const int64_t place = channel / per_group * padded + channel % per_group;
        T* to = reinterpret_cast<T*>(packed.data()) + place / lanes * count * lanes + place % lanes;
        for (int64_t i = 0; i < count; ++i) to[i * lanes] = *from++;
      }
    });
    return Bytes(std::move(packed));
  };
  return {bytes,
          make,
          weights.data.data(),
          {weights.shape[0], count, width, tiles.groups, tiles.lanes}};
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
  const Epilogue epilogue{site.output(), op.clamp, op.rounding};
  const bool is_float = input.type == DType::kFloat32;
  if (!is_float) {
    TG_TRY(site.needs(op.rounding));
    if (input.type != DType::kInt8 ||
        !epilogue.suits_vectors(element_count(weights.shape, 1), largest_in(site.input(2)))) {
      return Work{wide_kernel(op, site, epilogue)};
    }
  }
  const int64_t channels = site.output().channels();
  if (op.groups > 1 && op.groups == input.channels() && op.groups == channels &&
      op.window.taps() <= kMostDepthwiseTaps) {
    return Work{depthwise_kernel(op, site, epilogue)};
  }
  if (pads_against_non_finite_weights(site.graph, site.node)) {
    return fail("a weight is NaN or infinite, and the kernel would multiply the padding by it");
  }
  const int lanes =
      std::min(site.limits.lanes,
               static_cast<int>(std::bit_ceil(static_cast<uint32_t>(channels / op.groups))));
  const Tiles tiles{op.window,
                    input.shape,
                    site.output().shape,
                    op.groups,
                    false,
                    input.type,
                    is_float ? 0 : weights.zero_point,
                    lanes};
  const std::vector<int8_t> padding(tiles.depth() * size_of(input.type),
                                    static_cast<int8_t>(is_float ? 0 : input.zero_point));
  return Work{tiles.kernel(
      epilogue,
      {site.reads("in"), constant("weights", type_name(weights.type), in_blocks(weights, tiles)),
       terms_of(site, op.groups, lanes, !is_float),
       table("padding", type_name(input.type), padding), site.writes()})};
}

}  // namespace tegula::opencl
