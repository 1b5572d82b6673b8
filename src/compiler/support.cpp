#include "compiler/support.h"

#include <algorithm>

#include "backends/registry/compile_halves.h"
#include "backends/registry/registry.h"
#include "compiler/partition.h"
#include "import/tflite/samples.h"

namespace tegula {

Result<std::vector<OperatorSupport>> operator_support(const NpuTarget& target) {
  BackendList backends = all_backends();
  std::erase_if(backends,
                [&](const Backend* backend) { return for_target(backend, target) != backend; });
  PartitionCompilers compilers;
  for (const Backend* backend : backends) {
    TG_ASSIGN(compilers[backend], compiler_of(backend).start({target, true}));
  }
  std::vector<OperatorSupport> table;
  for (const tflite::Sample& sample : tflite::operator_samples()) {
    OperatorSupport& row = table.emplace_back(OperatorSupport{sample.op, sample.remark});
    for (size_t mix = 0; mix < kTypeMixes.size(); ++mix) {
      if (!sample.graphs[mix]) continue;
      const Graph& graph = *sample.graphs[mix];
      for (const Backend* backend : backends) {
        const auto runs = [&](const Node& node) {
          return compilers[backend]->check(graph, node).has_value();
        };
        if (std::ranges::all_of(graph.nodes, runs)) row.backends[mix].push_back(backend);
      }
    }
  }
  return table;
}

}  // namespace tegula
