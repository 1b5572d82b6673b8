#include "backends/registry/defaults.h"
#include "backends/registry/registry.h"
#include "report/report.h"
#include "toolchain/commands.h"

namespace tegula::toolchain {

Result<Answer> list_devices(const Options& /*options*/, const ListOptions& /*own*/, Format format) {
  return Answer{report::device_list(format)};
}

Result<Answer> list_operators(const Options& /*options*/, const ListOptions& own, Format format) {
  TG_ASSIGN(const NpuTarget target, own.target ? find_npu_target(*own.target) : defaults::target());
  TG_ASSIGN(const std::vector<OperatorSupport> table, operator_support(target));
  return Answer{report::operators(table, format)};
}

Result<Answer> list_targets(const Options& /*options*/, const ListOptions& own, Format format) {
  if (!own.target) return Answer{report::target_list(format)};
  TG_ASSIGN(const NpuTarget target, find_npu_target(*own.target));
  TG_ASSIGN(std::string text, report::target_details(target, format));
  return Answer{std::move(text)};
}

}  // namespace tegula::toolchain
