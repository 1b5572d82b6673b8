#include "backends/opencl/ops/ops.h"

namespace tegula::opencl {
namespace {

Kernel by_rows(const Site& site, const char* statement) {
  const int64_t length = site.input().channels();
  Kernel kernel = site.kernel(statement, site.input().elements() / length);
  kernel.ints({{"length", length}});
  return kernel;
}

}  // namespace

Result<Work> generate(const L2Normalize& op, const Site& site) {
  Kernel kernel = by_rows(
      site, "tg_normalize_row(zero, shifts_first, in + id * length, out + id * length, length);");
  kernel.ints({{"zero", site.input().zero_point}, {"shifts_first", op.shifts_first}});
  return Work{kernel};
}

Result<Work> generate(const RowQuantize& op, const Site& site) {
  TG_TRY(site.needs_rounding());
  TG_TRY(site.needs_float64());
  Kernel kernel = by_rows(
      site,
      "scales[id] = tg_quantize_row(is_asymmetric, in + id * length, out + id * length, length);");
  kernel.writes("scales", DType::kFloat32, site.node.outputs[1])
      .ints({{"is_asymmetric", op.is_asymmetric}});
  return Work{kernel};
}

}  // namespace tegula::opencl
