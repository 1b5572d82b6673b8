#include <cmath>

#include "backends/plain/ops.h"
#include "embedded/row_functions.h"

namespace tegula::plain {
namespace {

struct RowScale {
  float scale = 1;
  float inverse = 1;
  int32_t zero_point = 0;
  int32_t low = -127;
};

RowScale scale_of(const RowQuantize& op, const float* row, int64_t count) {
  float low = 0;
  float high = 0;
  for (int64_t i = 0; i < count; ++i) {
    low = std::min(low, row[i]);
    high = std::max(high, row[i]);
  }
  if (low == high) return {};
  if (!op.is_asymmetric) return {std::max(-low, high) / 127, 127 / std::max(-low, high)};
  const double scale = (static_cast<double>(high) - low) / 255;
  // From whichever end of the range gives the smaller error.
  const double zero =
      128 - low / scale < 127 + high / scale ? -128 - low / scale : 127 - high / scale;
  const auto narrow = static_cast<float>(scale);
  return {narrow, 1 / narrow,
          static_cast<int32_t>(std::lround(std::fmin(std::fmax(zero, -128), 127))), -128};
}

}  // namespace

HostKernel prepare(const RowQuantize& op, const Graph& graph, const Node& node) {
  if (graph.output(node).type == DType::kFloat32) {
    return by_rows<float, float>(graph, node, 2, [&op](const float* in, float* out, int64_t count) {
      *out = scale_of(op, in, count).scale;
    });
  }
  return by_rows<float, int16_t>(
      graph, node, 6, [&op](const float* in, int16_t* out, int64_t count) {
        const RowScale row = scale_of(op, in, count);
        for (int64_t i = 0; i < count; ++i) {
          const float steps = static_cast<float>(row.zero_point) + in[i] * row.inverse;
          out[i] = tg_quantize(steps, 1, 0, row.low, 127) - row.zero_point;
        }
      });
}

HostKernel prepare(const L2Normalize& op, const Graph& graph, const Node& node) {
  const int32_t zero_point = graph.input(node).zero_point;
  const int32_t early_bits = op.shifts_first ? 7 : 0;
  return by_rows<int8_t, int8_t>(graph, node, 6, [=](const int8_t* in, int8_t* out, int64_t count) {
    int32_t squares = 0;
    for (int64_t i = 0; i < count; ++i) {
      squares = tg_wrapping_add(squares, (in[i] - zero_point) * (in[i] - zero_point));
    }
    const tg_multiplier scale = tg_inverse_square_root(squares);
    for (int64_t i = 0; i < count; ++i) {
      out[i] = tg_requantize((in[i] - zero_point) * (1 << early_bits), scale.fraction,
                             scale.exponent + 7 - early_bits, 0, -128, 127);
    }
  });
}

}  // namespace tegula::plain
