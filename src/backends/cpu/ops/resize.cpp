#include "backends/cpu/ops/ops.h"
#include "backends/plain/ops.h"

namespace tegula::cpu {
namespace {

// Values that are blended at a time, so that they stay in the first-level cache.
constexpr int64_t kValuesAtOnce = 2048;

constexpr int64_t kSlack = kernels::kSlackBytes / sizeof(float);

// Two input rows take their weights once, for all the output's columns.
template <typename T>
HostKernel enlarging(const Resize& op, const Site& site) {
  constexpr float kOffset = std::is_integral_v<T> ? 128 : 0;
  const Shape& in = site.input().shape;
  const int64_t channels = in[3];
  const int64_t row_values = in[2] * channels;
  const int64_t height = std::ssize(op.rows);
  const int64_t width = std::ssize(op.columns);
  const int64_t columns_at_once = divide_up(kValuesAtOnce, channels);
  std::vector<kernels::Blend> columns;
  for (const Resize::Sample x : op.columns) {
    columns.push_back({static_cast<int32_t>(x.first * channels),
                       static_cast<int32_t>(x.second * channels), x.weight});
  }
  const auto run = [=, &op, &in, &node = site.node, &set = site.set.window](
                       const Frame& frame, uint8_t* scratch, Interval rows) {
    auto* const top = reinterpret_cast<float*>(scratch);
    float* const bottom = top + row_values + kSlack;
    float* const blended = bottom + row_values + kSlack;
    for (int64_t row = rows.begin; row < rows.end; ++row) {
      const Resize::Sample y = op.rows[row % height];
      const auto weigh = [&](int64_t index, float weight, float* __restrict to) {
        const T* from = frame.input<T>(node) + (row / height * in[1] + index) * row_values;
        for (int64_t i = 0; i < row_values; ++i) to[i] = (from[i] + kOffset) * weight;
        std::fill_n(to + row_values, kSlack, 0);
      };
      weigh(y.first, 1 - y.weight, top);
      weigh(y.second, y.weight, bottom);
      for (int64_t first = 0; first < width; first += columns_at_once) {
        const int64_t count = std::min(columns_at_once, width - first);
        set.blend(top, bottom, &columns[first], count, channels, blended);
        T* out = frame.output<T>(node) + (row * width + first) * channels;
        if constexpr (std::is_integral_v<T>) {
          set.narrow_unsigned(blended, out, count * channels);
        } else {
          std::copy_n(blended, count * channels, out);
        }
      }
    }
  };
  return shared_kernel(in[0] * height, site.output().elements(), run,
                       4 * (2 * row_values + columns_at_once * channels + 3 * kSlack));
}

}  // namespace

HostKernel prepare(const Resize& op, const Site& site) {
  const Shape& in = site.input().shape;
  if (op.arithmetic == Resize::Arithmetic::kFixed || std::ssize(op.columns) < in[2] ||
      in[2] * in[3] > INT32_MAX) {
    return plain::prepare(op, site.graph, site.node);
  }
  return (site.input().type == DType::kFloat32 ? enlarging<float> : enlarging<int8_t>)(op, site);
}

}  // namespace tegula::cpu
