#include "backends/cpu/long_sums.h"
#include "backends/cpu/ops/ops.h"
#include "graph/quantization.h"
#include "kernels/vectorised.h"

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

// With few channels, vectors run along a row: each tap is added at every position of the input,
// and then those that the stride wants are picked. Sums take their taps in the reference's order.
template <typename T>
HostKernel pooling_along_rows(const Pool& op, const Site& site, kernels::Running<T> low,
                              kernels::Running<T> high) {
  using Sum = kernels::Running<T>;
  const Shape& in = site.input().shape;
  const Shape& out = site.output().shape;
  const int64_t channels = in[3];
  const int64_t row_values = in[2] * channels;
  const int64_t starts = ((out[2] - 1) * op.window.x.stride + 1) * channels;
  const kernels::Vectorised pool_row([=, &op, width = out[2], input_width = in[2]](
                                         const T* top, int64_t rows, Sum* __restrict sums,
                                         T* __restrict to) {
    const WindowAxis x = op.window.x;
    const auto take_in = [&](const auto* __restrict row, auto join) {
      for (int64_t tap = 0; tap < x.size; ++tap) {
        const int64_t shift = (tap - x.before) * channels;
        const int64_t end = std::min(starts, row_values - shift);
        TG_ROLLED for (int64_t i = std::max<int64_t>(-shift, 0); i < end; ++i) sums[i] =
            join(sums[i], row[i + shift]);
      }
    };
    const auto pick = [&](auto finish) {
      const auto each = [&](auto stride, auto count) {
        TG_ROLLED for (int64_t i = 0; i < width; ++i) {
          for (int64_t c = 0; c < count; ++c)
            to[i * count + c] = static_cast<T>(
                std::min(std::max(finish(sums[i * stride * count + c], i), low), high));
        }
      };
      constexpr std::integral_constant<int64_t, 1> kOne;
      if (channels > 1 || x.stride > 2) return each(x.stride, channels);
      x.stride == 1 ? each(kOne, kOne) : each(std::integral_constant<int64_t, 2>(), kOne);
    };
    if (op.kind == Pool::Kind::kMax) {
      const auto larger = [](Sum a, Sum b) { return a < b ? b : a; };
      Sum* __restrict const columns = sums + starts;  // The maximum of each.
      std::fill_n(sums, starts + row_values, low);
      for (int64_t y = 0; y < rows; ++y) {
        TG_ROLLED for (int64_t i = 0; i < row_values; ++i) columns[i] =
            larger(columns[i], top[y * row_values + i]);
      }
      take_in(columns, larger);
      return pick([](Sum sum, int64_t /*column*/) { return sum; });
    }
    std::fill_n(sums, starts, 0);
    for (int64_t y = 0; y < rows; ++y) take_in(top + y * row_values, std::plus<Sum>());
    const bool ties_up = op.kind == Pool::Kind::kAverageTiesUp;
    pick([&](Sum sum, int64_t column) {
      const auto first = static_cast<int32_t>(x.position(column));
      const auto count = static_cast<int32_t>(rows) *
                         (std::min<int32_t>(first + x.size, input_width) - std::max(first, 0));
      if constexpr (std::is_integral_v<T>) {
        // For integers this small, a truncated division of doubles equals the integer division.
        const int32_t half = ties_up ? count / 2 + 128 * count : sum > 0 ? count / 2 : -(count / 2);
        return static_cast<Sum>(static_cast<double>(sum + half) / count) - (ties_up ? 128 : 0);
      } else {
        return sum / static_cast<float>(count);
      }
    });
  });
  const auto run = [=, &op, &node = site.node, &in, &out](const Frame& frame, uint8_t* scratch,
                                                          Interval share) {
    for (int64_t row = share.begin; row < share.end; ++row) {
      const Interval y = covered(op.window.y, row % out[1], in[1]);
      pool_row(frame.input<T>(node) + (row / out[1] * in[1] + y.begin) * row_values, y.size(),
               reinterpret_cast<Sum*>(scratch), frame.output<T>(node) + row * out[2] * channels);
    }
  };
  return shared_kernel(out[0] * out[1],
                       estimate(out[0] * out[1], starts * (op.window.taps() + 8) / 8), run,
                       (starts + row_values) * int64_t{sizeof(Sum)});
}

bool suits_rows(const Pool& op, const Site& site) {
  const int64_t step = op.window.x.stride * site.input().channels();
  return step <= 24 && site.input().channels() < 16 && op.window.taps() <= TG_SHORT_SUM &&
         site.output().shape[2] >= 8 && site.input().shape[2] < INT32_MAX / 2;
}

template <typename T>
HostKernel pooling(const Pool& op, const Site& site,
                   void (*kernel)(const kernels::PoolWindow<T>&, T*), kernels::Running<T> low,
                   kernels::Running<T> high) {
  if (suits_rows(op, site)) return pooling_along_rows<T>(op, site, low, high);
  const Shape& in = site.input().shape;
  const Shape& out = site.output().shape;
  const int64_t channels = in[3];
  // Where windows overlap much, each column's maximum is found once for them all.
  const bool has_columns = op.kind == Pool::Kind::kMax && op.window.y.size > 2 &&
                           op.window.x.size > 2 * op.window.x.stride;
  const int64_t pixels = element_count(out, 0, 3);
  const auto run = [=, &op, &node = site.node, &in, &out](const Frame& frame, uint8_t* scratch,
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
      if (has_columns) {
        kernel({line, {y.size(), 1, in[2] * channels, 0}, in[2] * channels, true, false, low, high},
               reinterpret_cast<T*>(scratch));
        line = reinterpret_cast<T*>(scratch);
        window.taps.rows = 1;
      }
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
  return shared_kernel(pixels,
                       estimate(pixels * vectors, 10 + std::min(op.window.taps(), in[1] * in[2])),
                       run, has_columns ? in[2] * channels * int64_t{sizeof(T)} : 0);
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
