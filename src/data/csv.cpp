#include "data/csv.h"

#include <algorithm>
#include <array>
#include <csv.h>
#include <memory>
#include <vector>

namespace tegula::data {
namespace {

// libcsv calls back through C, which no exception may cross. So this only records what it sees.
struct CsvRecorder {
  std::vector<std::string> cells;
  std::vector<std::vector<std::string>> rows;
  bool is_out_of_memory = false;

  static void add_cell(void* text, size_t size, void* own) {
    record(own, [&](CsvRecorder& to) {
      to.cells.emplace_back(size == 0 ? "" : static_cast<char*>(text), size);
    });
  }
  static void end_row(int /*ending*/, void* own) {
    record(own, [](CsvRecorder& to) { to.rows.push_back(std::exchange(to.cells, {})); });
  }
  static void record(void* own, const auto& change) {
    auto& recorder = *static_cast<CsvRecorder*>(own);
    try {
      change(recorder);
    } catch (const std::bad_alloc&) {
      recorder.is_out_of_memory = true;
    }
  }
};

// With its line break, which may be CR, LF or both.
std::string_view first_line_of(std::string_view text) {
  const size_t end =
      std::ranges::find_if(text, [](char c) { return c == '\r' || c == '\n'; }) - text.begin();
  return text.substr(0, end + (text.substr(end).starts_with("\r\n") ? 2 : 1));
}

std::string without_space_around(std::string_view cell) {
  constexpr std::array<std::string_view, 3> kSpaces = {" ", "\t", "\u00A0"};
  for (size_t size = 0; size != cell.size();) {
    size = cell.size();
    for (const std::string_view space : kSpaces) {
      if (cell.starts_with(space)) cell.remove_prefix(space.size());
      if (cell.ends_with(space)) cell.remove_suffix(space.size());
    }
  }
  return std::string(cell);
}

}  // namespace

char separator_of(std::string_view text) {
  constexpr std::string_view kInOrderOfPreference = "\t;|,";
  constexpr int kLinesAsked = 100;
  std::array<int, kInOrderOfPreference.size()> lines_with{};
  for (int i = 0; i < kLinesAsked && !text.empty(); ++i) {
    std::string_view line = first_line_of(text);
    text.remove_prefix(line.size());
    // A tab at either end may only be blank space.
    line = line.substr(0, line.find_last_not_of(" \t\r\n") + 1);
    line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
    std::array<bool, kInOrderOfPreference.size()> is_seen{};
    bool is_quoted = false;
    for (const char c : line) {
      is_quoted = is_quoted != (c == '"');
      const size_t kind = kInOrderOfPreference.find(c);
      if (is_quoted || kind == std::string_view::npos) continue;
      if (!std::exchange(is_seen[kind], true)) ++lines_with[kind];
    }
  }
  const int* most = std::ranges::max_element(lines_with);
  return *most == 0 ? ' ' : kInOrderOfPreference[most - lines_with.data()];
}

Status for_each_row(std::string_view text, char separator,
                    const std::function<Status(const CsvRow&)>& visit) {
  csv_parser parser{};
  csv_init(&parser, 0);
  const std::unique_ptr<csv_parser, void (*)(csv_parser*)> owner(&parser, csv_free);
  csv_set_delim(&parser, separator);
  csv_set_blk_size(&parser, 1 << 16);
  CsvRecorder recorder;
  for (int64_t number = 1; !text.empty(); ++number) {
    const std::string_view line = first_line_of(text);
    text.remove_prefix(line.size());
    if (number == 1 && line.starts_with("sep=")) continue;  // Excel's hint.
    const size_t parsed = csv_parse(&parser, line.data(), line.size(), CsvRecorder::add_cell,
                                    CsvRecorder::end_row, &recorder);
    if (text.empty()) csv_fini(&parser, CsvRecorder::add_cell, CsvRecorder::end_row, &recorder);
    if (parsed != line.size() || recorder.is_out_of_memory) throw std::bad_alloc();
    for (std::vector<std::string>& cells : std::exchange(recorder.rows, {})) {
      for (std::string& cell : cells) cell = without_space_around(cell);
      if (separator == ' ') std::erase(cells, "");
      while (!cells.empty() && cells.back().empty()) cells.pop_back();
      if (!cells.empty()) TG_TRY(visit({number, std::move(cells)}));
    }
  }
  return {};
}

Result<std::vector<CsvRow>> rows_of(std::string_view text, char separator) {
  std::vector<CsvRow> rows;
  TG_TRY(for_each_row(text, separator, [&](const CsvRow& row) -> Status {
    rows.push_back(row);
    return {};
  }));
  return rows;
}

}  // namespace tegula::data
