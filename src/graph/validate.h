#pragma once

#include "graph/graph.h"

namespace tegula {

inline constexpr int64_t kMaxNodes = 1'000'000;

Status check_tensor(const Tensor& tensor);

/// Every invariant of a graph, for one that was read from a file.
Status validate(const Graph& graph);

}  // namespace tegula
