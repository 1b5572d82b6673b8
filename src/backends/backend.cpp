#include "backends/backend.h"

#include <algorithm>
#include <map>

#include "base/text.h"

namespace tegula {
namespace {

std::string describe(const Reason& reason) {
  switch (reason.kind) {
    case Reason::Kind::kRefused:
    case Reason::Kind::kAbsent:
    case Reason::Kind::kTooSmall:
      return fmt::format("{}: {}", reason.backend->name(), reason.text);
    case Reason::Kind::kPinned:
      return "it is pinned there";
    case Reason::Kind::kNothingToPin:
      return "it has no work of its own to pin";
  }
  return {};
}

}  // namespace

std::vector<PartitionView> views_of(const ShapeGroup& group) {
  const auto last = std::make_shared<const std::vector<int64_t>>(last_uses(group.graph));
  std::map<const Backend*, std::vector<const Composite*>> claims;
  std::vector<PartitionView> views;
  for (const Partition& partition : group.partitions) {
    const auto [entry, is_new] = claims.try_emplace(partition.backend);
    std::vector<const Composite*>& claimed = entry->second;
    if (is_new && !group.graph.composites.empty()) claimed = partition.backend->claim(group.graph);
    const auto first = std::ranges::partition_point(
        claimed, [&](const Composite* own) { return own->nodes.begin < partition.nodes.begin; });
    const auto end = std::partition_point(first, claimed.end(), [&](const Composite* own) {
      return own->nodes.end <= partition.nodes.end;
    });
    views.push_back({group.graph, partition, last, {first, end}});
  }
  return views;
}

std::string list_of(BackendSpan backends, std::string_view separator) {
  std::vector<std::string> names;
  for (const Backend* backend : backends) names.emplace_back(backend->name());
  return join(names, separator);
}

std::string describe(const Reasons& reasons) {
  std::vector<std::string> parts;
  for (const Reason& reason : reasons) parts.push_back(describe(reason));
  return join(parts, "; ");
}

}  // namespace tegula
