#pragma once

#include <map>
#include <set>
#include <span>
#include <vector>

#include "base/result.h"

namespace tegula::data {

struct ClassMatch {
  std::map<std::string, int64_t> by_name;
  /// The names were numbers, which may count from after a background class.
  bool are_indices = false;
  bool is_by_order = false;  ///< Nothing but their sorted order gave the names their classes.
  std::string note;          ///< How they were matched, where that is not certain.
};

/// Whether the model's class 0 stands for "nothing".
bool has_background(std::span<const std::string> labels, int64_t classes);

/// Finds the model's class for each name of a folder or a true class: by the model's `labels`,
/// which may be empty, or else as an index, or else by sorted order if there is a name for every
/// class. Numbers from an array or a table are indices first, and those of folders labels first.
Result<ClassMatch> match_classes(const std::set<std::string>& names,
                                 std::span<const std::string> labels, int64_t classes,
                                 bool prefers_indices);

}  // namespace tegula::data
