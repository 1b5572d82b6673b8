#include "backends/opencl/ops/ops.h"

namespace tegula::opencl {

Kernel team_kernel(const char* pattern, const Site& site, int64_t rows, int64_t length) {
  const int team = site.choose({.family = Family::kRows,
                                .is_float = site.input().type == DType::kFloat32,
                                .rows = rows,
                                .columns = length})
                       .tiling.across;
  Kernel kernel(pattern, rows * team);
  kernel.cooperates = team > 1;
  kernel.group_items = team > 1 ? team : 0;
  kernel.ints({{"length", length}})
      .with(
          {{"TEAM", team},
           {"START", "local int shared[$TEAM];\nconst int row = id / $TEAM, member = id % $TEAM;"},
           {"EACH", "for (int i = member; i < length; i += $TEAM)"},
           {"JOIN", team > 1 ? "JOIN_TEAM" : "JOIN_ALONE"}});
  return kernel;
}

}  // namespace tegula::opencl
