#include "data/number_columns.h"

#include <algorithm>
#include <charconv>
#include <map>

#include "base/text.h"
#include "data/csv.h"
#include "data/names.h"

namespace tegula::data {
namespace {

// A title, notes and the header must lie within this many rows.
constexpr size_t kRowsBeforeDeciding = 64;
constexpr size_t kMostColumns = 1 << 20;

std::optional<double> number_in(std::string cell) {
  constexpr size_t kLongestNumber = 1000;
  if (cell.size() > kLongestNumber) return std::nullopt;
  cell = replaced(std::move(cell), "\u2212", "-");
  std::ranges::replace(cell, ',', '.');
  const char* start = cell.data() + (cell.starts_with('+') ? 1 : 0);
  const char* end = cell.data() + cell.size();
  double value = 0;
  const auto [rest, error] = std::from_chars(start, end, value);
  return error == std::errc() && rest == end ? std::optional(value) : std::nullopt;
}

// A spreadsheet's errors start as comments do, and their rows must not vanish.
bool is_comment(const CsvRow& row) {
  const std::string& cell = row.cells[0];
  const bool is_error = cell == "#N/A" || (cell.find(' ') == std::string::npos &&
                                           (cell.ends_with('!') || cell.ends_with('?')));
  return cell.starts_with('#') && !is_error;
}

bool has_a_number(const CsvRow& row) {
  return !is_comment(row) && std::ranges::any_of(row.cells, [](const std::string& cell) {
    return number_in(cell).has_value();
  });
}

// pandas calls unnamed columns 0, 1, 2 and so on, and may put its unnamed index before them.
bool counts_its_columns(const CsvRow& row) {
  const size_t first = row.cells[0].empty() ? 1 : 0;
  for (size_t i = first; i < row.cells.size(); ++i) {
    if (row.cells[i] != std::to_string(i - first)) return false;
  }
  return row.cells.size() >= 2;
}

bool has_fractions(std::span<const CsvRow> rows) {
  return std::ranges::any_of(rows, [](const CsvRow& row) {
    return std::ranges::any_of(row.cells, [](const std::string& cell) {
      return cell.find_first_of(".,") != std::string::npos;
    });
  });
}

// That of most rows with numbers.
size_t width_of_table(std::span<const CsvRow> rows) {
  std::map<size_t, int> rows_by_width;
  size_t width = 0;
  for (const CsvRow& row : rows) {
    if (has_a_number(row) && ++rows_by_width[row.cells.size()] >= rows_by_width[width]) {
      width = row.cells.size();
    }
  }
  return width;
}

// Tells whether a file's commas are decimal marks, as in 0,5, or may group digits, as in 1,500.
class DecimalMarks {
 public:
  void see(const std::string& number, int64_t line) {
    const size_t mark = number.find_first_of(".,");
    if (mark == std::string::npos) return;
    std::string& first = number[mark] == '.' ? with_point_ : with_comma_;
    if (first.empty()) first = fmt::format("'{}' in line {}", number, line);
    const size_t lead = number.find_first_of("0123456789");
    const bool may_group =
        number.size() == mark + 4 && lead < mark && mark - lead <= 3 && number[lead] != '0';
    has_decimal_comma_ = has_decimal_comma_ || (number[mark] == ',' && !may_group);
  }

  Status check() const {
    constexpr std::string_view kAdvice = "write numbers with a decimal point and no grouping";
    if (with_comma_.empty()) return {};
    if (!with_point_.empty())
      return fail("it has both {} and {}; {}", with_comma_, with_point_, kAdvice);
    if (has_decimal_comma_) return {};
    return fail("the comma of {} may be a decimal mark or group digits; {}", with_comma_, kAdvice);
  }

 private:
  std::string with_point_, with_comma_;
  bool has_decimal_comma_ = false;
};

class ColumnReader {
 public:
  Status add(const CsvRow& row) {
    if (row.cells.size() > kMostColumns) {
      return fail("line {} is past the limit of {} columns", row.line, kMostColumns);
    }
    if (!columns_.empty()) return add_data(row);
    waiting_.push_back(row);
    return waiting_.size() < kRowsBeforeDeciding ? Status() : start();
  }

  Result<std::vector<Column>> build() && {
    if (columns_.empty()) TG_TRY(start());
    TG_TRY(marks_.check());
    return std::move(columns_);
  }

 private:
  Status start() {
    const size_t width = width_of_table(waiting_);
    if (width == 0) return fail("it has no row of numbers");
    // A row that starts with a number is never skipped, so that a damaged one is refused.
    const auto is_data = [&](const CsvRow& row) {
      return has_a_number(row) && (row.cells.size() == width || number_in(row.cells[0]));
    };
    auto first = std::ranges::find_if(waiting_, is_data);
    if (counts_its_columns(*first) && first + 1 != waiting_.end() &&
        (first->cells[0].empty() || has_fractions({first + 1, waiting_.end()}))) {
      ++first;
    }
    columns_.resize(width);
    // Of two rows above the data, the second has units.
    const auto header = std::find_if(waiting_.begin(), first,
                                     [&](const CsvRow& row) { return row.cells.size() == width; });
    for (size_t i = 0; header != first && i < width; ++i) columns_[i].heading = header->cells[i];
    for (; first != waiting_.end(); ++first) TG_TRY(add_data(*first));
    waiting_.clear();
    return {};
  }

  Status add_data(const CsvRow& row) {
    if (is_comment(row)) return {};
    if (row.cells.size() != columns_.size()) {
      return fail("line {} has {} cell{}, but other lines have {}", row.line, row.cells.size(),
                  row.cells.size() == 1 ? "" : "s", columns_.size());
    }
    for (size_t i = 0; i < columns_.size(); ++i) {
      Column& column = columns_[i];
      const std::string& cell = row.cells[i];
      const std::optional<double> number = number_in(cell);
      if (column.numbers.empty() ? !number || names_truth(column.heading.value_or(""))
                                 : !column.cells.empty()) {
        column.cells.push_back(cell);
      }
      column.numbers.push_back(number.value_or(0));
      column.has_numbers = column.has_numbers || number;
      column.has_text = column.has_text || (!number && !cell.empty());
      if (number) marks_.see(cell, row.line);
      if (number || !column.fault.empty()) continue;
      column.fault = fmt::format(
          "line {}, column {} is {}", row.line, i + 1,
          cell.empty() ? "empty"
                       : fmt::format("'{}', not a number", printable(cell.substr(0, 40))));
    }
    return {};
  }

  std::vector<CsvRow> waiting_;
  std::vector<Column> columns_;
  DecimalMarks marks_;
};

}  // namespace

Result<std::vector<Column>> columns_of(std::string_view text) {
  ColumnReader reader;
  TG_TRY(
      for_each_row(text, separator_of(text), [&](const CsvRow& row) { return reader.add(row); }));
  return std::move(reader).build();
}

}  // namespace tegula::data
