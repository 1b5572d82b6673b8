#include "backends/backend_compiler.h"
#include "backends/mcu/firmware/project.h"
#include "backends/mcu/mcu.h"
#include "backends/mcu/program.h"

namespace tegula::mcu {
namespace {

class McuCompiler final : public BackendCompiler {
 public:
  const Backend& backend() const override { return run_half(); }

  std::vector<ArenaTrade> arena_trades(const ShapeGroup& group) const override {
    return mcu::arena_trades(group);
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
