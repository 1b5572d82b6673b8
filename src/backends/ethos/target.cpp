#include "backends/ethos/target.h"

#include <charconv>

#include "base/text.h"

namespace tegula::ethos {

Result<Target> parse_target(std::string_view text) {
  const size_t space = std::min(text.find(' '), text.size());
  Target target{chip_named(text.substr(0, space))};
  const char* const end = text.data() + text.size();
  if (target.chip != nullptr &&
      (space == text.size() ||
       std::from_chars(text.data() + space + 1, end, target.arena_limit.emplace()).ptr == end))
    return target;
  std::vector<std::string> names;
  for (const Chip& chip : all_chips()) names.emplace_back(chip.name);
  return fail(Cause::kBadArgument, "no Ethos-U is named '{}'; choose from {}", printable(text),
              join(names, ", "));
}

NpuTarget as_npu_target(const Target& target) {
  return {run_half().as_npu(),
          std::string(target.chip->name) +
              (target.arena_limit ? fmt::format(" {}", *target.arena_limit) : "")};
}

}  // namespace tegula::ethos
