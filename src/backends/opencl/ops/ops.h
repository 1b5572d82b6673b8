#pragma once

#include "backends/opencl/work.h"

// Each function first refuses what the device cannot do, and then generates the operator's kernels.
namespace tegula::opencl {

Result<Work> generate(const Binary& op, const Site& site);
Result<Work> generate(const Convert& op, const Site& site);
Result<Work> generate(const Convolution& op, const Site& site);
Result<Work> generate(const Gather& op, const Site& site);
Result<Work> generate(const L2Normalize& op, const Site& site);
Result<Work> generate(const Lookup& op, const Site& site);
Result<Work> generate(const MatMul& op, const Site& site);
Result<Work> generate(const Pool& op, const Site& site);
Result<Work> generate(const Reduce& op, const Site& site);
Result<Work> generate(const Resize& op, const Site& site);
Result<Work> generate(const RowQuantize& op, const Site& site);
Result<Work> generate(const Select& op, const Site& site);
Result<Work> generate(const Softmax& op, const Site& site);
Result<Work> generate(const StridedCopy& op, const Site& site);
Result<Work> generate(const TopK& op, const Site& site);
Result<Work> generate(const Unary& op, const Site& site);

}  // namespace tegula::opencl
