#include "backends/cpu/ops/ops.h"
#include "graph/quantization.h"

namespace tegula::cpu {
namespace {

Interval covered(const WindowAxis& axis, int64_t output, int64_t input_size) {
  return Interval{axis.position(output), axis.position(output) + axis.size}.within({0, input_size});
}

template <typename T>
HostKernel pooling(const Pool& op, const Job& job,
                   void (*kernel)(const kernels::PoolWindow<T>&, T*), kernels::Running<T> low,
                   kernels::Running<T> high) {
  const Shape& in = job.input().shape;
  const Shape& out = job.output().shape;
  const int64_t channels = in[3];
  const int64_t pixels = element_count(out, 0, 3);
  const auto run = [=, &op, &node = job.node, &in, &out](const Frame& frame, uint8_t* /*scratch*/,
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
        kernel(window, frame.output<T>(node) + pixel * channels);
      }
    }
  };
  const int64_t vectors = divide_up(channels * int64_t{sizeof(T)}, 32);
  return shared_kernel(
      pixels, estimate(pixels * vectors, 10 + std::min(op.window.taps(), in[1] * in[2])), run);
}

}  // namespace

HostKernel prepare(const Pool& op, const Job& job) {
  const DType type = job.input().type;
  const kernels::WindowKernels& set = job.set.window;
  if (type == DType::kFloat32) return pooling(op, job, set.pool_float, op.clamp.low, op.clamp.high);
  const IntegerRange range = range_of(type, op.clamp);
  return type == DType::kInt8 ? pooling(op, job, set.pool_int8, range.low, range.high)
                              : pooling(op, job, set.pool_int16, range.low, range.high);
}

}  // namespace tegula::cpu
