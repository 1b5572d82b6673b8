#include "compiler/support.h"

#include <algorithm>

#include "backends/cpu/cpu.h"
#include "backends/mcu/mcu.h"
#include "backends/npu/compile/compile.h"
#include "backends/opencl/opencl.h"
#include "import/tflite/samples.h"

namespace tegula {

Result<std::vector<OperatorSupport>> operator_support(const Target& target) {
  TG_ASSIGN(const npu::Compiler npu, npu::Compiler::create(target));
  std::vector<OperatorSupport> table;
  for (const tflite::Sample& sample : tflite::operator_samples()) {
    OperatorSupport& row = table.emplace_back(OperatorSupport{sample.op, sample.remark});
    for (size_t mix = 0; mix < kTypeMixes.size(); ++mix) {
      if (!sample.graphs[mix]) continue;
      const Graph& graph = *sample.graphs[mix];
      const auto offer = [&](Backend backend, const auto& check) {
        if (std::ranges::all_of(graph.nodes, check)) row.backends[mix].push_back(backend);
      };
      row.backends[mix].push_back(Backend::kReference);
      offer(Backend::kCpu, [&](const Node& node) { return cpu::check(graph, node).has_value(); });
      offer(Backend::kNpu, [&](const Node& node) { return npu.check(graph, node).has_value(); });
      offer(Backend::kOpenCl,
            [&](const Node& node) { return opencl::check(graph, node, {}).has_value(); });
      offer(Backend::kMcu, [&](const Node& node) { return mcu::check(graph, node).has_value(); });
    }
  }
  return table;
}

}  // namespace tegula
