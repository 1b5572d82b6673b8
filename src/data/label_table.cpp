#include <algorithm>

#include "data/csv.h"
#include "data/label_formats.h"
#include "data/names.h"

namespace tegula::data {
namespace {

constexpr size_t kMostRowsAboveHeader = 10;

struct LabelColumns {
  size_t label = 0;
  std::optional<size_t> index;
};

// The first column with one of the headings, in their order, that also passes the test.
std::optional<size_t> column_headed(const CsvRow& header,
                                    std::initializer_list<std::string_view> headings,
                                    const auto& passes) {
  for (const std::string_view heading : headings) {
    for (size_t i = 0; i < header.cells.size(); ++i) {
      if (folded(header.cells[i]) == heading && passes(i)) return i;
    }
  }
  return std::nullopt;
}

// `label` and `class` head names in some files and indices in others, so the cells decide.
std::optional<LabelColumns> label_columns(const CsvRow& header, std::span<const CsvRow> rows) {
  const auto has_indices = [&](size_t column) {
    return 2 * std::ranges::count_if(rows,
                                     [&](const CsvRow& row) {
                                       return column < row.cells.size() &&
                                              index_in(row.cells[column]);
                                     }) >
           std::ssize(rows);
  };
  const std::optional<size_t> index = column_headed(
      header,
      {"index", "idx", "classindex", "classid", "labelid", "id", "label", "class", "target", ""},
      has_indices);
  const std::optional<size_t> label =
      column_headed(header,
                    {"displayname", "name", "classname", "labelname", "signname", "label", "class",
                     "category", "description", "names", "labels", "classes"},
                    [&](size_t column) { return column != index; });
  if (!label) return std::nullopt;
  // Without this, a first label that happens to be "name" would be taken for a header.
  if (!index && std::ranges::any_of(header.cells, [](const std::string& cell) {
        return index_in(cell).has_value();
      })) {
    return std::nullopt;
  }
  if (index) return LabelColumns{*label, index};
  for (size_t column = 0; column < header.cells.size(); ++column) {
    // Numbers under another heading may be the indices, which the reader of lines judges.
    if (column != label && has_indices(column) && header.cells.size() == 2) return std::nullopt;
  }
  return LabelColumns{*label};
}

LabelLines labels_in_columns(std::span<const CsvRow> rows, const LabelColumns& columns) {
  LabelLines lines;
  for (const CsvRow& row : rows) {
    if (row.cells[0].starts_with('#') && columns.index) continue;
    const auto cell = [&](size_t column) {
      return column < row.cells.size() ? row.cells[column] : "";
    };
    lines.push_back(label_entry(row.line, cell(columns.label),
                                columns.index ? index_in(cell(*columns.index)) : std::nullopt,
                                "line"));
  }
  return lines;
}

}  // namespace

Result<std::optional<LabelLines>> table_labels(std::string_view text, bool is_named_as_table) {
  const char separator = separator_of(text);
  if (separator == ' ' && !is_named_as_table) return std::nullopt;
  TG_ASSIGN(const std::vector<CsvRow> rows, rows_of(text, separator == ' ' ? ',' : separator));
  if (rows.size() == 1 && is_named_as_table) {
    LabelLines lines;
    for (const std::string& cell : rows[0].cells) {
      lines.push_back(label_entry(std::ssize(lines) + 1, cell, std::nullopt, "item"));
    }
    return lines;
  }
  for (size_t i = 0; i + 1 < rows.size() && i <= kMostRowsAboveHeader; ++i) {
    const std::span<const CsvRow> below = std::span(rows).subspan(i + 1);
    const std::optional<LabelColumns> columns = label_columns(rows[i], below);
    if (!columns || !columns->index) continue;
    // The reader of lines takes all after an index as the label, commas too.
    if (columns->index == 0 && rows[i].cells.size() == 2) return std::nullopt;
    return labels_in_columns(below, *columns);
  }
  // With no indices, little else shows that a row is a header and not one more label.
  if (rows.empty() || !is_named_as_table) return std::nullopt;
  const std::span<const CsvRow> below = std::span(rows).subspan(1);
  const std::optional<LabelColumns> columns = label_columns(rows[0], below);
  if (!columns || below[0].cells.size() > rows[0].cells.size()) return std::nullopt;
  return labels_in_columns(below, *columns);
}

}  // namespace tegula::data
