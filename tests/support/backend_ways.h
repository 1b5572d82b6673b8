#pragma once

#include "support/harness.h"

namespace tegula::testing {

/// Calls `test` with the graph on that backend, for each thread count and set of kernels that it
/// has. A backend may leave to the processor only the layers that its page of the manual says
/// that it refuses. It asserts that every layer runs where it should.
void for_each_way(const Graph& graph, const Backend* backend,
                  const std::function<void(const Package&, int)>& test);

inline bool is_absent(const Backend* backend) { return !backend->check_present(); }

}  // namespace tegula::testing
