#include "embedded/kernels/pool.h"

#include "backends/mcu/lowering.h"
#include "graph/quantization.h"

namespace tegula::mcu {

static_assert(static_cast<int>(Pool::Kind::kAverageTiesUp) == TG_POOL_AVERAGE_TIES_UP);

Lowered lower(const Pool& op, const Site& site) {
  const tg_window window = site.window_of(op.window);
  const auto kind = static_cast<int32_t>(op.kind);
  const auto with = [&](Kernel kernel, const auto& shape) {
    return Lowered{{{kernel, {parameters(shape), site.in(), site.out()}}},
                   {site.lead_of(op.window, 1)}};
  };
  if (site.is_float()) {
    return with(TG_KERNEL_IN("pool.h", tg_pool_floats),
                tg_float_pool{window, kind, float_range(op.clamp)});
  }
  const IntegerRange range = range_of(site.output().type, op.clamp);
  return with(TG_KERNEL_IN("pool.h", tg_pool_integers),
              tg_pool{window, kind, type_of(site.input()), range.low, range.high});
}

}  // namespace tegula::mcu
