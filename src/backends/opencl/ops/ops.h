#pragma once

#include "backends/opencl/work.h"

// Each function first refuses what the device cannot do, and then gives the operator's kernels.
namespace tegula::opencl {

Result<Work> generate(const Convolution& op, const Site& site);
Result<Work> generate(const Gather& op, const Site& site);
Result<Work> generate(const L2Normalize& op, const Site& site);
Result<Work> generate(const MatMul& op, const Site& site);
Result<Work> generate(const Pool& op, const Site& site);
Result<Work> generate(const Reduce& op, const Site& site);
Result<Work> generate(const Resize& op, const Site& site);
Result<Work> generate(const RowQuantize& op, const Site& site);
Result<Work> generate(const Softmax& op, const Site& site);
Result<Work> generate(const StridedCopy& op, const Site& site);
Result<Work> generate(const TopK& op, const Site& site);

// The composites. The site's node is their first.

Work normalization(const Composite& composite, const Site& site);

/// Where it does not, the composite's nodes run as they are: tiled products are faster then.
bool suits_attention_kernel(const Graph& graph, const Composite& composite, const Limits& limits);
Work attention(const Composite& composite, const Site& site);

// The operators that work on each element alone. Each gives a step without its operands.

Result<Step> step_for(const Binary& op, const Site& site);
Result<Step> step_for(const Convert& op, const Site& site);
Result<Step> step_for(const Lookup& op, const Site& site);
Result<Step> step_for(const Recode& op, const Site& site);
Result<Step> step_for(const Select& op, const Site& site);
Result<Step> step_for(const Unary& op, const Site& site);

bool is_step(const Node& node);

/// One kernel for the site's node and its followers, which are all steps.
Result<Work> generate_steps(const Site& site);

/// Makes the site's followers steps of the kernel, after any that it has, and gives it `out`.
/// The result is its `$LANES`: the most that divide `run`, up to `most_lanes`, and suit every step.
Result<int> add_followers(Kernel& kernel, const Site& site, int64_t run, int most_lanes);

/// Gives a piece the `low` and `high` of that clamp, as floats, or as longs within an integer type.
void add_clamp(Piece& piece, Clamp clamp, DType type);

/// A kernel in which a team of `$TEAM` items shares each row. Its pattern starts with `$START`,
/// which gives each item its `row` and its number `member`, and may then use `JOIN_TEAM` as
/// `$JOIN`. `$EACH` loops over the member's own `i` below `length`.
Kernel team_kernel(const char* pattern, const Site& site, int64_t rows, int64_t length);

}  // namespace tegula::opencl
