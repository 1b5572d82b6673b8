#include "backends/opencl/ops/ops.h"
#include "embedded/float_rules.h"
#include "graph/quantization.h"

namespace tegula::opencl {
namespace {

constexpr std::string_view kPool = R"(
  const int channel = id % ($C / $LANES) * $LANES, pixel = id / ($C / $LANES);
  const int top = pixel / $OW % $OH * $SY - $TOP, left = pixel % $OW * $SX - $LEFT;
  const int bottom = min(top + $KH, $H), right = min(left + $KW, $W);
  const int count = (bottom - max(top, 0)) * (right - max(left, 0));
  $TOTAL total = $START;
  tg_float_sum sum = tg_begin_sum(count);
  for (int y = max(top, 0); y < bottom; ++y) {
    for (int x = max(left, 0); x < right; ++x) {
      const $TOTAL value = convert_$TOTAL($LOAD(in + ((pixel / ($OW * $OH) * $H + y) * $W + x) * $C + channel));
      $STEP;
    }
  }
  total = $EPILOGUE;
  $STORE(convert_$OUT($RESULT), out + id * $LANES);
)";

}  // namespace

Result<Work> generate(const Pool& op, const Site& site) {
  const Tensor& output = site.output();
  const bool is_float = output.type == DType::kFloat32;
  const bool is_max = op.kind == Pool::Kind::kMax;
  const bool is_long = is_float && !is_max && op.window.taps() > TG_SHORT_SUM;
  const int most_lanes = is_max                 ? site.limits.lanes
                         : is_float && !is_long ? site.dividing_lanes()
                                                : 1;
  const int lanes = lanes_in(output.channels(), most_lanes);
  const IntegerRange range = range_of(output.type, op.clamp);
  const Fields fields = {
      {"TOTAL", is_float ? "$FLOATS"
                : is_max ? "$INTS"
                         : "long"},
      {"OUT", type_name(output.type, lanes)},
      {"START", !is_max    ? "0"
                : is_float ? "-INFINITY"
                           : "INT_MIN"},
      {"STEP", is_max    ? "total = value > total ? value : total"
               : is_long ? "tg_add_to_sum(&sum, value)"
                         : "total += value"},
      {"EPILOGUE", is_max                            ? "total"
                   : is_long                         ? "TG_DIVIDE(tg_end_sum(sum), (float)count)"
                   : is_float                        ? "TG_DIVIDE(total, (float)count)"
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
