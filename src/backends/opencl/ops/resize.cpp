#include "backends/opencl/ops/ops.h"

namespace tegula::opencl {
namespace {

// The corners are top left, bottom left, top right and bottom right: the order of TFLite's sum.
constexpr std::string_view kResize = R"(
  const int channel = id % ($C / $LANES) * $LANES, pixel = id / ($C / $LANES);
  const int3 row = vload3(pixel / $OW % $OH, rows), column = vload3(pixel % $OW, columns);
  in += pixel / ($OW * $OH) * $H * $W * $C + channel;
  const $SUMS a = convert_$SUMS($LOAD(in + (row.x * $W + column.x) * $C));
  const $SUMS b = convert_$SUMS($LOAD(in + (row.y * $W + column.x) * $C));
  const $SUMS c = convert_$SUMS($LOAD(in + (row.x * $W + column.y) * $C));
  const $SUMS d = convert_$SUMS($LOAD(in + (row.y * $W + column.y) * $C));
  $BLEND
  $STORE(convert_$OUT($RESULT), out + id * $LANES);
)";

constexpr std::string_view kFloatBlend = R"(const float y = as_float(row.z), x = as_float(column.z);
  const $FLOATS sum = (a + $OFFSET) * (1 - y) * (1 - x) + (b + $OFFSET) * y * (1 - x) + (c + $OFFSET) * (1 - y) * x + (d + $OFFSET) * y * x;)";

constexpr std::string_view kFixedBlend = R"(const long y = as_float(row.z), x = as_float(column.z);
  const $LONGS sum = (a * (1024 - y) + b * y) * (1024 - x) + (c * (1024 - y) + d * y) * x;)";

}  // namespace

Result<Work> generate(const Resize& op, const Site& site) {
  const bool is_fixed = op.arithmetic == Resize::Arithmetic::kFixed;
  const bool is_unsigned = op.arithmetic == Resize::Arithmetic::kFloatUnsigned;
  if (is_unsigned) TG_TRY(site.needs_rounding());
  const Tensor& output = site.output();
  const int lanes = lanes_in(output.channels(), std::min(site.limits.lanes, 8));
  const Fields fields = {{"SUMS", is_fixed ? "$LONGS" : "$FLOATS"},
                         {"OUT", type_name(output.type, lanes)},
                         {"OFFSET", is_unsigned ? "128.0f" : "0.0f"},
                         {"BLEND", std::string(is_fixed ? kFixedBlend : kFloatBlend)},
                         {"RESULT", is_fixed      ? "(sum + (1L << 19) + (sum >> 63)) >> 20"
                                    : is_unsigned ? "convert_$INTS(sum + 0.5f) - 128"
                                                  : "sum"}};
  return Work{{{site.reads("in"), table("rows", "int", op.rows),
                table("columns", "int", op.columns), site.writes()},
               filled(kResize, fields + vector_fields(lanes) +
                                   window_fields({}, site.input().shape, output.shape)),
               output.elements() / lanes}};
}

}  // namespace tegula::opencl
