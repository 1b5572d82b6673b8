#pragma once

#include <optional>
#include <vector>

#include "base/result.h"

namespace tegula::data {

struct Column {
  std::optional<std::string> heading;  ///< Absent if the table has no header.
  std::vector<double> numbers;         ///< By row.
  /// By row. It is kept only for a column that starts with text, or whose heading names labels.
  std::vector<std::string> cells;
  bool has_numbers = false;
  bool has_text = false;
  std::string fault;  ///< About the first cell that is not a number. Empty if all are.
};

/// The columns of a CSV text, below any title, comments and header. Decimal commas are understood.
/// A row of another width, and a number that could be read in two ways, are refused.
Result<std::vector<Column>> columns_of(std::string_view text);

}  // namespace tegula::data
