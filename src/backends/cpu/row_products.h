#pragma once

#include "backends/backend.h"
#include "backends/host_kernel.h"

// One row times a matrix that the node before transposes, as when a decoder weighs its past values.
// The transposition takes longer than the product, which can do without it.
namespace tegula::cpu {

/// Each is such a transposition and its product.
std::vector<Interval> row_products(const PartitionView& view);

JoinedKernel join_row_product(const Graph& graph, Interval pair);

}  // namespace tegula::cpu
