#pragma once

#include "backends/npu/compile/residency.h"

// Per family of operations: `check` says whether one can run on the layout when all of memory is
// free, and `schedule` then writes its jobs and gives an estimate of their cycles.
namespace tegula::npu {

inline Status check_jobs(int64_t jobs) {
  if (jobs <= kMostJobs) return {};
  return fail("it needs {} jobs or more, and the limit is {}", jobs, kMostJobs);
}

Status check(const WindowOp& op, const Layout& layout);
Status check(const RowOp& op, const Layout& layout);
Status check(const TiledOp& op, const Layout& layout);

Result<double> schedule(const WindowOp& op, const Operation& operation, JobWriter& writer,
                        Residency& residency);
Result<double> schedule(const RowOp& op, const Operation& operation, JobWriter& writer,
                        Residency& residency);
Result<double> schedule(const TiledOp& op, const Operation& operation, JobWriter& writer,
                        Residency& residency);

}  // namespace tegula::npu
