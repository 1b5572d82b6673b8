#include "backends/opencl/ops/ops.h"
#include "graph/quantization.h"

namespace tegula::opencl {
namespace {

constexpr std::string_view kPool = R"(
  const int channel = id % ($C / $LANES) * $LANES, pixel = id / ($C / $LANES);
  const int top = pixel / $OW % $OH * $SY - $TOP, left = pixel % $OW * $SX - $LEFT;
  const int bottom = min(top + $KH, $H), right = min(left + $KW, $W);
  const int count = (bottom - max(top, 0)) * (right - max(left, 0));
  $TOTAL total = $START;
  for (int y = max(top, 0); y < bottom; ++y) {
    for (int x = max(left, 0); x < right; ++x) {
      const $TOTAL value = convert_$TOTAL($LOAD(in + ((pixel / ($OW * $OH) * $H + y) * $W + x) * $C + channel));
      total = $STEP;
    }
  }
  total = $FINISH;
  $STORE(convert_$OUT($RESULT), out + id * $LANES);
)";

}  // namespace

Result<Work> generate(const Pool& op, const Site& site) {
  const Tensor& output = site.output();
  const bool is_float = output.type == DType::kFloat32;
  const bool is_max = op.kind == Pool::Kind::kMax;
  const int lanes = is_float || is_max ? lanes_in(output.channels(), site.limits.lanes) : 1;
  const IntegerRange range = range_of(output.type, op.clamp);
  const Fields fields = {
      {"TOTAL", is_float ? "$FLOATS"
                : is_max ? "$INTS"
                         : "long"},
      {"OUT", type_name(output.type, lanes)},
      {"START", !is_max    ? "0"
                : is_float ? "-INFINITY"
                           : "INT_MIN"},
      {"STEP", is_max ? "value > total ? value : total" : "total + value"},
      {"FINISH", is_max                            ? "total"
                 : is_float                        ? "total / (float)count"
                 : op.kind == Pool::Kind::kAverage ? "tg_average(total, count)"
                                                   : "tg_average_ties_up(total, count)"},
      {"RESULT", is_float ? clamped("total", op.clamp, output.type, lanes)
                          : fmt::format("clamp(convert_$INTS(total), ($INTS){}, ($INTS){})",
                                        range.low, range.high)}};
  return Work{{{site.reads("in"), site.writes()},
               filled(kPool, fields + vector_fields(lanes) +
                                 window_fields(op.window, site.input().shape, output.shape)),
               output.elements() / lanes}};
}

}  // namespace tegula::opencl
