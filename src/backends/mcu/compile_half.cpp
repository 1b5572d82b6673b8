#include "backends/backend_compiler.h"
#include "backends/mcu/firmware/project.h"
#include "backends/mcu/mcu.h"
#include "backends/mcu/program.h"

namespace tegula::mcu {
namespace {

class McuCompiler final : public BackendCompiler {
 public:
  const Backend& backend() const override { return run_half(); }

  std::optional<int64_t> arena_bytes(const ShapeGroup& group) const override {
    const Result<Program> program = plan_program(group);
    return program ? std::optional(program->arena_bytes) : std::nullopt;
  }

  Result<aot::Project> make_project(const Package& package, const aot::ProjectOptions& options,
                                    const aot::MakeNpuFirmware& npu) const override {
    return aot::make_project(package, options, npu);
  }
};

}  // namespace

const BackendCompiler& compile_half() {
  static constexpr McuCompiler kHalf;
  return kHalf;
}

}  // namespace tegula::mcu
