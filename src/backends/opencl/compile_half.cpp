#include "backends/backend_compiler.h"
#include "backends/opencl/opencl.h"
#include "backends/opencl/tuning/tuner.h"

namespace tegula::opencl {
namespace {

// Asks what a desktop GPU could run, with no driver.
class TypicalDevice final : public PartitionCompiler {
 public:
  using PartitionCompiler::PartitionCompiler;

  Status check(const Graph& graph, const Node& node) const override {
    return opencl::check(graph, node, Limits());
  }
};

class OpenClCompiler final : public BackendCompiler {
 public:
  const Backend& backend() const override { return run_half(); }

  Result<std::unique_ptr<PartitionCompiler>> start(const CompileTarget& target) const override {
    if (target.is_any_machine) return std::make_unique<TypicalDevice>(backend());
    return BackendCompiler::start(target);
  }

  Result<Tuning> tune(const TuningRequest& request) const override { return opencl::tune(request); }
};

}  // namespace

const BackendCompiler& compile_half() {
  static constexpr OpenClCompiler kHalf;
  return kHalf;
}

}  // namespace tegula::opencl
