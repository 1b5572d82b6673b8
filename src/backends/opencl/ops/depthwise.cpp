#include "backends/opencl/ops/products.h"
#include "base/elements.h"

namespace tegula::opencl {
namespace {

// Each work item computes a vector of channels at $PIXELS neighbouring pixels, in floats. Where
// $TAPS is the window's width and not 0, it reads each input of a line once for all of them.
constexpr const char* kDepthwise = R"(
  const int strip = QUOTIENT(id, vectors), channel = (id - strip * vectors) * $LANES;
  const int line = QUOTIENT(strip, spans), column = (strip - line * spans) * $PIXELS;
  const int image = QUOTIENT(line, out_height), left = column * stride_x - pad_left;
  float$N sums[$PIXELS];
  #pragma unroll
  for (int p = 0; p < $PIXELS; ++p) sums[p] = 0;
  for (int ky = 0; ky < window_height; ++ky) {
    #pragma OPENCL FP_CONTRACT ON
    const int y = (line - image * out_height) * stride_y + ky * dilation_y - pad_top;
    if ((uint)y >= height) continue;
    const int first = (image * height + y) * width * channels + channel;
    global const float* row = weights + ky * window_width * channels + channel;
#if $TAPS > 0
    float$N w[$TAPS];
    #pragma unroll
    for (int kx = 0; kx < $TAPS; ++kx) w[kx] = AT(const float$N, row + kx * channels);
    #pragma unroll
    for (int i = 0; i < ($PIXELS - 1) * $STRIDE + $TAPS; ++i) {
      const bool is_inside = (uint)(left + i) < width;
      const int from = first + (is_inside ? left + i : 0) * channels;
      const float$N value = convert_float$N($READ) - input_zero;
      #pragma unroll
      for (int p = 0; p < $PIXELS; ++p) {
        const int kx = i - p * $STRIDE;
        if (kx >= 0 && kx < $TAPS && is_inside) sums[p] += value * w[kx];
      }
    }
#else
    for (int kx = 0; kx < window_width; ++kx) {
      const float$N w = AT(const float$N, row + kx * channels);
      #pragma unroll
      for (int p = 0; p < $PIXELS; ++p) {
        const uint x = left + (uint)p * stride_x + kx * dilation_x;
        const int from = first + x * channels;
        if (x < width) sums[p] += (convert_float$N($READ) - input_zero) * w;
      }
    }
#endif
  }
  const $SUM$N bias = AT(const $SUM$N, biases + channel);
  $UNROLL
  for (int p = 0; p < $PIXELS; ++p) {
    if (column + p >= out_width) break;
    const int at = (line * out_width + column + p) * channels + channel;
    const $SUM$N value0 = convert_$SUM$N(sums[p]) + bias;
    $FINISH
  }
)";

constexpr int64_t kMostUnrolledTaps = 7;

}  // namespace

Result<Work> depthwise(const Convolution& op, const Site& site, const Scaling& scaling) {
  const Shape& shape = site.output().shape;
  const Tensor& weights = site.input(1);
  const WindowAxis& x = op.window.x;
  const bool is_float = weights.type == DType::kFloat32;
  const DType sums = is_float ? DType::kFloat32 : DType::kInt32;
  const Tiling tiling = site.choose({Family::kDepthwise,
                                     is_float,
                                     element_count(shape, 0, 3),
                                     shape[3],
                                     op.window.taps(),
                                     1,
                                     {x.stride, x.dilation}})
                            .tiling;
  const auto by_tap = [&weights, taps = op.window.taps(),
                       zero = is_float ? 0 : weights.zero_point] {
    std::vector<float> values(weights.elements());
    const Bytes stored = weights.data.decoded();
    for (int64_t i = 0; i < std::ssize(values); ++i) {
      values[i % taps * weights.shape[0] + i / taps] =
          load_element<float>(stored.data(), weights.type, i) - static_cast<float>(zero);
    }
    return Bytes(std::move(values));
  };
  Kernel kernel(kDepthwise, 0);
  TG_ASSIGN(const int lanes, add_epilogue(kernel, site, scaling, sums, shape[3], tiling.columns));
  const int64_t spans = divide_up(shape[2], tiling.rows);
  const bool has_image = tiling.memory == Tiling::Memory::kImages && lanes == 4;
  const bool slides = x.dilation == 1 && x.stride <= 2 && x.size <= kMostUnrolledTaps;
  kernel.items = shape[0] * shape[1] * spans * shape[3] / lanes;
  kernel.group_items = tiling.group_items();
  kernel.operations = site.output().elements() * op.window.taps();
  kernel.reads("in", site.input().type, site.node.inputs[0],
               !has_image ? 0
               : is_float ? 16
                          : 4)
      .reads("weights", DType::kFloat32, Packed{4 * weights.elements(), by_tap})
      .reads("biases", sums, biases_of(site, std::nullopt))
      .divisors({{"vectors", shape[3] / lanes}, {"spans", spans}})
      .ints({{"channels", shape[3]}})
      .real("input_zero", is_float ? 0 : static_cast<float>(site.input().zero_point))
      .with({{"PIXELS", tiling.rows},
             {"TAPS", slides ? x.size : 0},
             {"STRIDE", slides ? x.stride : 0},
             {"IN", site.input().type},
             {"READ", !has_image ? "AT(const $IN$N, in + from)"
                      : is_float ? "as_float4(read_imageui(in, from / 4))"
                                 : "read_imagei(in, from / 4)"}});
  add_window(kernel, op.window, site.input().shape, shape);
  return Work{kernel};
}

}  // namespace tegula::opencl
