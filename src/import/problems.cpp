#include "import/problems.h"

#include <algorithm>

#include "base/option_names.h"
#include "base/text.h"
#include "import/budget.h"

namespace tegula::importing {
namespace {

constexpr size_t kMostRefusals = 20;

}  // namespace

bool Problems::has_room() const {
  return refusals_.size() < kMostRefusals && !Budget::has_run_out();
}

void Problems::add(const Layer& layer, Error why) {
  const auto same = std::ranges::find_if(refusals_, [&](const Refused& own) {
    return own.first.op == layer.op && own.why.message == why.message;
  });
  if (same != refusals_.end()) {
    ++same->others;
  } else {
    refusals_.push_back({layer, std::move(why)});
  }
}

Error Problems::error(const std::vector<std::string>& cut) const {
  std::vector<std::string> lines;
  for (const auto& [first, why, others] : refusals_) {
    lines.push_back(fmt::format("{}{}: {}", describe(first),
                                others > 0 ? fmt::format(" and {} more", others) : "",
                                why.message));
  }
  const bool only_needs_values =
      unsupported.empty() && std::ranges::all_of(refusals_, [](const Refused& own) {
        return own.why.cause == Cause::kNeedsValues;
      });
  if (!unsupported.empty()) {
    lines.push_back(
        fmt::format("these operators are not supported: {}; export the model without them",
                    printable(join({unsupported.begin(), unsupported.end()}, ", "))));
  }
  std::string message = join(lines, "\n  ");
  if (only_needs_values) message += "; so the model runs in stages, and has no fixed program";
  if (!cut.empty() && !Budget::has_run_out()) {
    std::string names;
    for (const std::string& name : cut)
      names.append(names.empty() ? "" : kBetweenOptionValues).append(printable(name));
    message += fmt::format("{} stop before {} with " TG_OPTION("outputs {}"),
                           unsupported.empty() ? ";" : ", or",
                           unsupported.empty() && lines.size() == 1 ? "it" : "them", names);
  }
  return {message, only_needs_values ? Cause::kNeedsValues : Cause::kBadFile};
}

}  // namespace tegula::importing
