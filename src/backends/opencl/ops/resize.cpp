#include "backends/opencl/ops/ops.h"

namespace tegula::opencl {
namespace {

// The corners are top left, bottom left, top right and bottom right: the order of TFLite's sum.
constexpr const char* kResize = R"(
  const int pixel = QUOTIENT(id, vectors), line = QUOTIENT(pixel, out_width), image = QUOTIENT(line, out_height);
  const int3 row = vload3(line - image * out_height, rows), column = vload3(pixel - line * out_width, columns);
  global const $IN$N* map = (global const $IN$N*)in + ((image * height * width - pixel) * vectors + id);
  const $SUMS a = convert_$SUMS(map[(row.x * width + column.x) * vectors]);
  const $SUMS b = convert_$SUMS(map[(row.y * width + column.x) * vectors]);
  const $SUMS c = convert_$SUMS(map[(row.x * width + column.y) * vectors]);
  const $SUMS d = convert_$SUMS(map[(row.y * width + column.y) * vectors]);
  $BLEND
  AT($OUT$N, out + id * $LANES) = convert_$OUT$N($RESULT);
)";

constexpr const char* kFloatBlend = R"(const float y = as_float(row.z), x = as_float(column.z);
  const float$N sum = (a + $OFFSET) * (1 - y) * (1 - x) + (b + $OFFSET) * y * (1 - x) + (c + $OFFSET) * (1 - y) * x + (d + $OFFSET) * y * x;)";

constexpr const char* kFixedBlend = R"(const long y = as_float(row.z), x = as_float(column.z);
  const long$N sum = (a * (1024 - y) + b * y) * (1024 - x) + (c * (1024 - y) + d * y) * x;)";

}  // namespace

Result<Work> generate(const Resize& op, const Site& site) {
  const bool is_fixed = op.arithmetic == Resize::Arithmetic::kFixed;
  const bool is_unsigned = op.arithmetic == Resize::Arithmetic::kFloatUnsigned;
  if (is_unsigned) TG_TRY(site.needs_rounding());
  const Tensor& output = site.output();
  const int lanes = lanes_in(output.channels(), site.limits.lanes());
  Kernel kernel = site.kernel(kResize, output.elements() / lanes);
  kernel.table("rows", DType::kInt32, Bytes(op.rows))
      .table("columns", DType::kInt32, Bytes(op.columns))
      .divisors({{"vectors", output.channels() / lanes},
                 {"out_height", output.shape[1]},
                 {"out_width", output.shape[2]}})
      .ints({{"height", site.input().shape[1]}, {"width", site.input().shape[2]}})
      .with({{"LANES", lanes},
             {"SUMS", is_fixed ? "long$N" : "float$N"},
             {"OFFSET", is_unsigned ? "128.0f" : "0.0f"},
             {"BLEND", is_fixed ? kFixedBlend : kFloatBlend},
             {"RESULT", is_fixed      ? "(sum + (1L << 19) + (sum >> 63)) >> 20"
                        : is_unsigned ? "convert_int$N(sum + 0.5f) - 128"
                                      : "sum"}});
  return Work{kernel};
}

}  // namespace tegula::opencl
