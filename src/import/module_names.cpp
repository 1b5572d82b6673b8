#include "import/module_names.h"

#include <algorithm>

#include "base/text.h"

namespace tegula::importing {
namespace {

// No exporter writes more, and a layer has a name for each level of its module.
constexpr size_t kLongestModuleText = 4096;

}  // namespace

std::string module_in_scopes(std::string_view scopes) {
  if (scopes.size() > kLongestModuleText) return "";
  // Every other part lies between quotes, and the last is the closing bracket.
  const std::vector<std::string> parts = split(scopes, '\'');
  return parts.size() >= 5 ? parts[parts.size() - 4] : "";
}

std::string module_in_node_name(std::string_view name) {
  constexpr std::string_view kOpenVinoStart = "__module.";
  constexpr std::string_view kOpenVinoEnd = "/WithoutBiases";
  if (name.size() > kLongestModuleText) return "";
  if (name.starts_with(kOpenVinoStart)) {
    return std::string(name.substr(0, name.find('/')).substr(kOpenVinoStart.size()));
  }
  if (!name.starts_with('/')) return "";
  if (name.ends_with(kOpenVinoEnd)) name.remove_suffix(kOpenVinoEnd.size());
  std::vector<std::string> path;
  for (std::string& scope : split(name.substr(0, name.rfind('/')), '/')) {
    if (scope.empty()) continue;
    // A numbered module repeats the name of the container that it is in.
    if (!path.empty() && scope.starts_with(path.back() + '.')) path.pop_back();
    path.push_back(std::move(scope));
  }
  return join(path, ".");
}

std::string module_in_tensor_name(std::string_view name) {
  // Operators that the converter has merged have a path each. The first is the outermost.
  name = name.substr(0, name.find(';'));
  if (name.size() > kLongestModuleText) return "";
  const std::vector<std::string> scopes = split(name, '/');
  if (scopes.empty() || scopes[0].find('.') == std::string::npos) return "";
  std::vector<std::string> path;
  for (size_t i = 1; i < scopes.size(); ++i) {
    const std::string& scope = scopes[i];
    const size_t dot = scope.rfind('.');
    if (dot == std::string::npos || std::isupper(static_cast<uint8_t>(scope[dot + 1])) == 0)
      return "";
    const size_t gap = scope.find('_', dot);
    if (gap == std::string::npos) return "";
    path.push_back(scope.substr(gap + 1));
  }
  return join(path, ".");
}

}  // namespace tegula::importing
