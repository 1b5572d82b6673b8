#include "backends/opencl/ops/ops.h"

namespace tegula::opencl {
namespace {

Work by_rows(const Site& site, std::string_view statement, const Fields& fields) {
  const int64_t length = site.input().channels();
  return {{{site.reads("in"), site.writes()},
           filled(statement, fields + Fields{{"LENGTH", length}}),
           site.input().elements() / length}};
}

}  // namespace

Result<Work> generate(const L2Normalize& op, const Site& site) {
  return by_rows(
      site,
      "tg_normalize_row($ZERO, $SHIFTS_FIRST, in + id * $LENGTH, out + id * $LENGTH, $LENGTH);",
      {{"ZERO", site.input().zero_point}, {"SHIFTS_FIRST", op.shifts_first ? "1" : "0"}});
}

Result<Work> generate(const RowQuantize& op, const Site& site) {
  TG_TRY(site.needs_rounding());
  TG_TRY(site.needs_float64());
  Work work = by_rows(site,
                      "scales[id] = tg_quantize_row($IS_ASYMMETRIC, in + id * $LENGTH, out + id * "
                      "$LENGTH, $LENGTH);",
                      {{"IS_ASYMMETRIC", op.is_asymmetric ? "1" : "0"}});
  work[0].arguments.push_back(site.writes("scales", 1));
  return work;
}

}  // namespace tegula::opencl
