#pragma once

#include <functional>
#include <vector>

#include "base/result.h"

namespace tegula::data {

struct CsvRow {
  int64_t line = 0;  ///< Where it ends, from 1.
  /// With no space around them, and with no empty ones at the end.
  std::vector<std::string> cells;
};

/// The tab, semicolon, bar or comma that the most of the first lines have, or else a space.
char separator_of(std::string_view text);

/// Visits each row that has anything in it. With a space as the separator, a run of them is one.
Status for_each_row(std::string_view text, char separator,
                    const std::function<Status(const CsvRow&)>& visit);

Result<std::vector<CsvRow>> rows_of(std::string_view text, char separator);

}  // namespace tegula::data
