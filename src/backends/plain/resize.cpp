#include "backends/plain/ops.h"
#include "kernels/vectorised.h"

namespace tegula::plain {
namespace {

// `corners` are top left, bottom left, top right and bottom right: the order of TFLite's sum.
template <typename T>
using Corners = std::array<const T*, 4>;

template <typename T>
void blend_floats(Corners<T> corners, float y, float x, int64_t channels, T* __restrict out) {
  constexpr float kOffset = std::is_integral_v<T> ? 128 : 0;
  const auto [a, b, c, d] = corners;
  for (int64_t i = 0; i < channels; ++i) {
    const float sum = (a[i] + kOffset) * (1 - y) * (1 - x) + (b[i] + kOffset) * y * (1 - x) +
                      (c[i] + kOffset) * (1 - y) * x + (d[i] + kOffset) * y * x;
    if constexpr (std::is_integral_v<T>) {
      const float raised = sum + 0.5F;  // In float32, as TFLite rounds it.
      out[i] = static_cast<T>(static_cast<int32_t>(raised) - 128);
    } else {
      out[i] = sum;
    }
  }
}

template <typename T>
void blend_fixed(Corners<T> corners, float y_weight, float x_weight, int64_t channels,
                 T* __restrict out) {
  using Sum = std::conditional_t<sizeof(T) == 1, int32_t, int64_t>;
  const auto y = static_cast<Sum>(y_weight);
  const auto x = static_cast<Sum>(x_weight);
  const auto [a, b, c, d] = corners;
  for (int64_t i = 0; i < channels; ++i) {
    const Sum sum =
        (a[i] * (1024 - y) + b[i] * y) * (1024 - x) + (c[i] * (1024 - y) + d[i] * y) * x;
    out[i] = static_cast<T>((sum + (sum > 0 ? 1 << 19 : -(1 << 19))) / (1 << 20));
  }
}

template <typename T, auto kBlend>
HostKernel resizing(const Resize& op, const Graph& graph, const Node& node) {
  const Shape& in = graph.input(node).shape;
  const int64_t height = std::ssize(op.rows);
  const kernels::Vectorised blend_row([](const T* top, const T* bottom, float y,
                                         std::span<const Resize::Sample> columns, int64_t channels,
                                         T* out) {
    for (const Resize::Sample x : columns) {
      kBlend({top + x.first * channels, bottom + x.first * channels, top + x.second * channels,
              bottom + x.second * channels},
             y, x.weight, channels, out);
      out += channels;
    }
  });
  const auto run = [&op, &node, &in, height, blend_row](const Frame& frame, uint8_t* /*scratch*/,
                                                        Interval rows) {
    const int64_t channels = in[3];
    T* out = frame.output<T>(node) + rows.begin * std::ssize(op.columns) * channels;
    for (int64_t row = rows.begin; row < rows.end; ++row) {
      const Resize::Sample y = op.rows[row % height];
      const T* image = frame.input<T>(node) + row / height * in[1] * in[2] * channels;
      const T* top = image + y.first * in[2] * channels;
      const T* bottom = image + y.second * in[2] * channels;
      blend_row(top, bottom, y.weight, std::span(op.columns), channels, out);
      out += std::ssize(op.columns) * channels;
    }
  };
  return shared_kernel(in[0] * height, 2 * graph.output(node).elements(), run);
}

}  // namespace

HostKernel prepare(const Resize& op, const Graph& graph, const Node& node) {
  const DType type = graph.input(node).type;
  if (type == DType::kFloat32) return resizing<float, blend_floats<float>>(op, graph, node);
  if (type == DType::kInt16) return resizing<int16_t, blend_fixed<int16_t>>(op, graph, node);
  return op.arithmetic == Resize::Arithmetic::kFixed
             ? resizing<int8_t, blend_fixed<int8_t>>(op, graph, node)
             : resizing<int8_t, blend_floats<int8_t>>(op, graph, node);
}

}  // namespace tegula::plain
