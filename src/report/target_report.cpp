#include "backends/registry/compile_halves.h"
#include "backends/registry/registry.h"
#include "base/json.h"
#include "report/report.h"

namespace tegula::report {

std::string target_list(Format format) {
  Json all = Json::array();
  std::string tables;
  for (const NpuBackend* family : npu_families()) {
    const std::string own = compiler_of(family).list_targets(format);
    if (own.empty()) continue;
    tables += (tables.empty() ? "" : "\n") + own;
    if (format != Format::kJson) continue;
    for (const Json& target : Json::parse(own)) all.push_back(target);
  }
  return format == Format::kJson ? to_text({{"targets", all}}) : tables;
}

Result<std::string> target_details(const NpuTarget& target, Format format) {
  return compiler_of(target.family).describe_target(target, format);
}

}  // namespace tegula::report
