#pragma once

#include "report/report.h"

namespace tegula::report {

/// The keys of a profile that can be compared.
std::vector<std::string> comparable_metrics();

/// What `profile --json` printed.
struct SavedProfile {
  std::string path;
  std::string text;
};

struct ComparisonRules {
  /// Default: cycles where both profiles have some, and otherwise milliseconds.
  std::optional<std::string> metric;
  std::optional<double> threshold_percent;  ///< With none, nothing counts as a regression.
};

struct Comparison {
  std::string report;
  std::string regression;  ///< Why the newer profile fails; empty if it passes.
};

Result<Comparison> compare_profiles(const SavedProfile& older, const SavedProfile& newer,
                                    const ComparisonRules& rules, Format format);

}  // namespace tegula::report
