#include "backends/opencl/ops/ops.h"
#include "embedded/float_rules.h"

namespace tegula::opencl {
namespace {

constexpr const char* kPool = R"(
  const int pixel = QUOTIENT(id, vectors), channel = (id - pixel * vectors) * $LANES;
  const int line = QUOTIENT(pixel, out_width), image = QUOTIENT(line, out_height);
  const int top = (line - image * out_height) * stride_y - pad_top;
  const int left = (pixel - line * out_width) * stride_x - pad_left;
  const int bottom = min(top + window_height, height), right = min(left + window_width, width);
  const int count = (bottom - max(top, 0)) * (right - max(left, 0));
  $TOTAL total = $START;
  tg_float_sum sum = tg_begin_sum(count);
  for (int y = max(top, 0); y < bottom; ++y) {
    for (int x = max(left, 0); x < right; ++x) {
      const int from = ((image * height + y) * width + x) * vectors * $LANES + channel;
      const $TOTAL value = convert_$TOTAL(AT(const $IN$N, in + from));
      $STEP;
    }
  }
  total = $EPILOGUE;
  AT($OUT$N, out + id * $LANES) = convert_$OUT$N(BETWEEN($TOTAL, total, ($LIMIT)low, ($LIMIT)high));
)";

}  // namespace

Result<Work> generate(const Pool& op, const Site& site) {
  const Tensor& output = site.output();
  const bool is_float = output.type == DType::kFloat32;
  const bool is_max = op.kind == Pool::Kind::kMax;
  const bool is_long = is_float && !is_max && op.window.taps() > TG_SHORT_SUM;
  const bool has_vectors = is_max || (is_float && !is_long && site.limits.divides_exactly);
  const int lanes = lanes_in(output.channels(), has_vectors ? site.limits.lanes() : 1);
  Kernel kernel = site.kernel(kPool, output.elements() / lanes);
  kernel.operations = output.elements() * op.window.taps();
  kernel.divisors({{"vectors", output.channels() / lanes}})
      .with({{"LANES", lanes},
             {"LIMIT", is_float ? "float" : "int"},
             {"TOTAL", is_float || is_max ? "$LIMIT$N" : "long"},
             {"START", !is_max    ? "0"
                       : is_float ? "-INFINITY"
                                  : "INT_MIN"},
             {"STEP", is_max    ? "total = value > total ? value : total"
                      : is_long ? "tg_add_to_sum(&sum, value)"
                                : "total += value"},
             {"EPILOGUE", is_max     ? "total"
                          : is_long  ? "TG_DIVIDE(tg_end_sum(sum), (float)count)"
                          : is_float ? "TG_DIVIDE(total, (float)count)"
                          : op.kind == Pool::Kind::kAverage ? "tg_average(total, count)"
                                                            : "tg_average_ties_up(total, count)"}});
  add_window(kernel, op.window, site.input().shape, output.shape);
  add_clamp(kernel, op.clamp, output.type);
  return Work{kernel};
}

}  // namespace tegula::opencl
