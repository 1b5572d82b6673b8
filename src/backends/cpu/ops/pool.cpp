#include "backends/cpu/long_sums.h"
#include "backends/cpu/ops/ops.h"
#include "graph/quantization.h"

namespace tegula::cpu {
namespace {

Interval covered(const WindowAxis& axis, int64_t output, int64_t input_size) {
  return Interval{axis.position(output), axis.position(output) + axis.size}.within({0, input_size});
}

// The kernels' floats drift, and their 32 bits can overflow, over a window of very many values.
template <typename T>
bool is_long_average(const kernels::PoolWindow<T>& window) {
  constexpr int64_t kLongest =
      std::is_integral_v<T> ? INT32_MAX >> (8 * sizeof(T) - 1) : TG_SHORT_SUM;
  return !window.is_max && window.taps.rows * window.taps.columns > kLongest;
}

void long_average(const kernels::PoolWindow<float>& window, float* out) {
  const kernels::Taps& taps = window.taps;
  for (int64_t first = 0; first < window.channels; first += LongSums::kMostChannels) {
    LongSums sums(std::min(LongSums::kMostChannels, window.channels - first));
    for (int64_t y = 0; y < taps.rows; ++y) {
      sums.add(window.corner + first + y * taps.row_step, taps.columns, taps.column_step);
    }
    sums.write(static_cast<float>(taps.rows * taps.columns), out + first);
  }
  for (float& value : std::span(out, window.channels))
    value = std::clamp(value, window.low, window.high);
}

template <typename T>
void long_average(const kernels::PoolWindow<T>& window, T* out) {
  constexpr int64_t kChannelsAtOnce = 64;
  const auto count = static_cast<int32_t>(window.taps.rows * window.taps.columns);
  const auto average = window.ties_up ? tg_average_ties_up : tg_average;
  for (int64_t first = 0; first < window.channels; first += kChannelsAtOnce) {
    const int64_t channels = std::min(kChannelsAtOnce, window.channels - first);
    std::array<int64_t, kChannelsAtOnce> sums{};
    kernels::for_each_tap(window.corner + first, window.taps, [&](const T* pixel) {
      for (int64_t c = 0; c < channels; ++c) sums[c] += pixel[c];
    });
    for (int64_t c = 0; c < channels; ++c) {
      out[first + c] = static_cast<T>(tg_clamp(average(sums[c], count), window.low, window.high));
    }
  }
}

template <typename T>
HostKernel pooling(const Pool& op, const Site& site,
                   void (*kernel)(const kernels::PoolWindow<T>&, T*), kernels::Running<T> low,
                   kernels::Running<T> high) {
  const Shape& in = site.input().shape;
  const Shape& out = site.output().shape;
  const int64_t channels = in[3];
  const int64_t pixels = element_count(out, 0, 3);
  const auto run = [=, &op, &node = site.node, &in, &out](const Frame& frame, uint8_t* /*scratch*/,
                                                          Interval share) {
    kernels::PoolWindow<T> window{nullptr,
                                  {0, 0, in[2] * channels, channels},
                                  channels,
                                  op.kind == Pool::Kind::kMax,
                                  op.kind == Pool::Kind::kAverageTiesUp,
                                  low,
                                  high};
    const int64_t width = out[2];
    for (int64_t row = share.begin / width; row * width < share.end; ++row) {
      const Interval y = covered(op.window.y, row % out[1], in[1]);
      const T* line = frame.input<T>(node) + (row / out[1] * in[1] + y.begin) * in[2] * channels;
      const Interval own = share.within(Interval{row, row + 1}.scaled(width));
      window.taps.rows = y.size();
      for (int64_t pixel = own.begin; pixel < own.end; ++pixel) {
        const Interval x = covered(op.window.x, pixel - row * width, in[2]);
        window.corner = line + x.begin * channels;
        window.taps.columns = x.size();
        T* const to = frame.output<T>(node) + pixel * channels;
        is_long_average(window) ? long_average(window, to) : kernel(window, to);
      }
    }
  };
  const int64_t vectors = divide_up(channels * int64_t{sizeof(T)}, 32);
  return shared_kernel(
      pixels, estimate(pixels * vectors, 10 + std::min(op.window.taps(), in[1] * in[2])), run);
}

}  // namespace

HostKernel prepare(const Pool& op, const Site& site) {
  const DType type = site.input().type;
  const kernels::WindowKernels& set = site.set.window;
  if (type == DType::kFloat32)
    return pooling(op, site, set.pool_float, op.clamp.low, op.clamp.high);
  const IntegerRange range = range_of(type, op.clamp);
  return type == DType::kInt8 ? pooling(op, site, set.pool_int8, range.low, range.high)
                              : pooling(op, site, set.pool_int16, range.low, range.high);
}

}  // namespace tegula::cpu
