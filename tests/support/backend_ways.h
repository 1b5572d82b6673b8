#pragma once

#include "backends/opencl/opencl.h"
#include "support/harness.h"

namespace tegula::testing {

/// Calls `test` with the graph on that backend, for each thread count and set of kernels that it
/// has. Only the NPU and a GPU may leave layers to the processor.
inline void for_each_way(const Graph& graph, Backend backend,
                         const std::function<void(const Package&, int)>& test) {
  using enum Backend;
  const bool falls_back = backend == kNpu || backend == kOpenCl;
  const Package package =
      compile_for(graph, falls_back ? std::vector{backend, kCpu} : std::vector{backend});
  for (int threads = 1; threads <= (backend == kCpu ? 3 : 1); ++threads) test(package, threads);
  if (backend == kCpu || backend == kNpu) with_other_kernels([&] { test(package, 2); });
}

inline bool is_absent(Backend backend) {
  return backend == Backend::kOpenCl && !opencl::chosen_device();
}

}  // namespace tegula::testing
