#include <algorithm>

#include "backends/opencl/ops/products.h"
#include "base/elements.h"

namespace tegula::opencl {
namespace {

// Each work item computes a vector of channels at $COLUMNS neighbouring pixels.
constexpr std::string_view kDepthwise = R"({
  #pragma OPENCL FP_CONTRACT ON
  const int channel = id % ($C / $LANES) * $LANES;
  const int column = id / ($C / $LANES) % $SPANS * $COLUMNS;
  const int row = id / ($C / $LANES * $SPANS);
  $FLOATS sums[$COLUMNS];
  #pragma unroll
  for (int p = 0; p < $COLUMNS; ++p) sums[p] = 0;
  for (int ky = 0; ky < $KH; ++ky) {
    const int y = row % $OH * $SY + ky * $DY - $TOP;
    if ((uint)y >= $H) continue;
    for (int kx = 0; kx < $KW; ++kx) {
      const $FLOATS w = $LOAD(weights + (ky * $KW + kx) * $C + channel);
      #pragma unroll
      for (int p = 0; p < $COLUMNS; ++p) {
        const int x = (column + p) * $SX + kx * $DX - $LEFT;
        if ((uint)x < $W) sums[p] += (convert_$FLOATS($LOAD(in + ((row / $OH * $H + y) * $W + x) * $C + channel)) - $ZERO) * w;
      }
    }
  }
  global const $TERM* terms = all_terms + channel * $TERMS;
  #pragma unroll
  for (int p = 0; p < $COLUMNS; ++p) {
    if (column + p >= $OW) return;
    const $SUMS sum = convert_$SUMS(sums[p]) + $LOAD(terms);
    $EPILOGUE
    $STORE(result, out + (row * $OW + column + p) * $C + channel);
  }
}
)";

}  // namespace

Kernel depthwise_kernel(const Convolution& op, const Site& site, const Epilogue& epilogue) {
  const Shape& shape = site.output().shape;
  const Tensor& weights = site.input(1);
  const bool is_float = weights.type == DType::kFloat32;
  const int lanes = lanes_in(shape[3], site.limits.lanes);
  const int64_t columns = std::min<int64_t>(shape[2], 4);
  const int64_t spans = divide_up(shape[2], columns);
  const auto by_tap = [&weights, taps = op.window.taps(),
                       zero = is_float ? 0 : weights.zero_point] {
    std::vector<float> values(weights.elements());
    for (int64_t i = 0; i < std::ssize(values); ++i) {
      values[i % taps * weights.shape[0] + i / taps] =
          load_element<float>(weights.data.data(), weights.type, i) - static_cast<float>(zero);
    }
    return Bytes(std::move(values));
  };
  const Fields fields = {
      {"COLUMNS", columns},
      {"SPANS", spans},
      {"ZERO", literal(is_float ? 0 : static_cast<float>(site.input().zero_point))},
      {"TERM", is_float ? "float" : "int"},
      {"TERMS", is_float ? 1 : 3},
      {"SUMS", is_float ? "$FLOATS" : "$INTS"},
      {"EPILOGUE", epilogue.of_vector(lanes)}};
  return {{site.reads("in"), constant("weights", "float", {4 * weights.elements(), by_tap}),
           terms_of(site, 1, lanes, false), site.writes()},
          filled(kDepthwise, fields + vector_fields(lanes) +
                                 window_fields(op.window, site.input().shape, shape)),
          shape[0] * shape[1] * spans * shape[3] / lanes};
}

}  // namespace tegula::opencl
