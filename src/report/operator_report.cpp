#include "backends/registry/defaults.h"
#include "base/json.h"
#include "base/text.h"
#include "report/report.h"

namespace tegula::report {
namespace {

std::vector<std::string> names_of(BackendSpan backends, bool with_reference) {
  std::vector<std::string> names;
  for (const Backend* backend : backends) {
    if (with_reference || backend != &defaults::reference()) names.emplace_back(backend->name());
  }
  return names;
}

std::string line(const std::vector<std::string>& cells) {
  std::string text = fmt::format("| {:28} |", cells[0]);
  for (size_t i = 1; i < cells.size(); ++i) text += fmt::format(" {:18} |", cells[i]);
  return text + '\n';
}

Json to_json(const OperatorSupport& row) {
  Json json = {{"name", row.op}};
  if (!row.remark.empty()) json["remark"] = row.remark;
  json["backends"] = Json::object();
  for (size_t mix = 0; mix < kTypeMixes.size(); ++mix) {
    if (!row.backends[mix].empty())
      json["backends"][std::string(kTypeMixes[mix])] = names_of(row.backends[mix], true);
  }
  return json;
}

}  // namespace

std::string operators(std::span<const OperatorSupport> table, Format format) {
  if (format == Format::kJson) {
    Json rows = Json::array();
    for (const OperatorSupport& row : table) rows.push_back(to_json(row));
    return to_text({{"operators", rows}});
  }
  std::vector<std::string> cells = {"operator"};
  cells.insert(cells.end(), kTypeMixes.begin(), kTypeMixes.end());
  std::string text = line(cells) + line(std::vector<std::string>(cells.size(), "---"));
  std::string remarks;
  for (const OperatorSupport& row : table) {
    if (!row.remark.empty()) {
      remarks += fmt::format("- {}: {}\n", row.op, row.remark);
      continue;
    }
    cells = {row.op};
    for (const BackendList& backends : row.backends) {
      cells.push_back(join(names_of(backends, backends.size() == 1), " "));
    }
    text += line(cells);
  }
  return text + '\n' + remarks;
}

}  // namespace tegula::report
