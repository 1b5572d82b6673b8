#include "data/truth.h"

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "base/one_of.h"
#include "base/text.h"
#include "data/csv.h"
#include "data/names.h"
#include "io/input.h"

namespace tegula::data {
namespace {

constexpr int64_t kMostTruthTextBytes = 64 << 20;

Result<std::string> class_of_row(const NpyArray& row, int64_t sample) {
  const int64_t size = element_count(row.shape());
  if (size == 1) {
    const double value = row.at(0);
    if (value >= 0 && value <= INT32_MAX && value == std::floor(value)) {
      return std::to_string(static_cast<int64_t>(value));
    }
    return fail("label {} is {}, which is not the index of a class", sample, value);
  }
  int64_t best = 0;
  int64_t as_high = 1;
  for (int64_t i = 1; i < size; ++i) {
    if (row.at(i) == row.at(best)) ++as_high;
    if (row.at(i) > row.at(best)) std::tie(best, as_high) = std::pair{i, 1};
  }
  // Smoothed rows pass, and the indices of a mask or a sequence do not.
  if (as_high == 1 && row.at(best) > 0 && row.at(best) <= 1) return std::to_string(best);
  return fail("row {} of the labels does not mark exactly one class", sample);
}

// The folders and the name, whichever system wrote the path.
std::vector<std::string> steps_of(const std::string& path) {
  std::vector<std::string> steps = split(replaced(path, "\\", "/"), '/');
  std::erase(steps, ".");
  return steps;
}

// With no other separator, a space parts a file's name from its class, or else is part of a class.
Result<std::vector<CsvRow>> truth_rows(const std::string& text) {
  const char separator = separator_of(text);
  TG_ASSIGN(std::vector<CsvRow> rows, rows_of(text, separator));
  if (separator != ' ' || rows.empty()) return rows;
  const bool names_files =
      rows.back().cells.size() > 1 && !extension_of(rows.back().cells[0]).empty();
  for (CsvRow& row : rows) {
    const auto rest = row.cells.begin() + (names_files && row.cells.size() > 1 ? 1 : 0);
    const std::string name = join({rest, row.cells.end()}, " ");
    row.cells.erase(rest, row.cells.end());
    row.cells.push_back(name);
  }
  return rows;
}

Result<TruthFile> truth_in_table(const std::string& text) {
  TG_ASSIGN(std::vector<CsvRow> rows, truth_rows(text));
  std::erase_if(rows, [](const CsvRow& row) { return row.cells[0].starts_with('#'); });
  if (rows.empty()) return fail("it is empty");
  const auto header = std::find_if(rows.begin(), rows.begin() + std::min<size_t>(rows.size(), 10),
                                   [&](const CsvRow& row) {
                                     return row.cells.size() == rows.back().cells.size() &&
                                            std::ranges::any_of(row.cells, names_truth);
                                   });
  const bool has_header = header - rows.begin() < std::min<int64_t>(std::ssize(rows), 10);
  const size_t width = rows.back().cells.size();
  size_t label = width - 1;
  size_t file = 0;
  if (has_header) {
    const std::vector<std::string>& headings = header->cells;
    label = std::ranges::find_if(headings, names_truth) - headings.begin();
    const auto named = std::ranges::find_if(headings, [](const std::string& heading) {
      return is_one_of<std::string_view>(folded(heading), {"file", "filename", "filepath", "path",
                                                           "image", "imageid", "imagepath"});
    });
    file = named != headings.end() ? named - headings.begin() : label == 0 ? 1 : 0;
    rows.erase(rows.begin(), header + 1);
  } else if (width > 2) {
    return fail("it has {} columns; head the one with the classes 'label'", width);
  }
  TruthFile truth;
  for (const CsvRow& row : rows) {
    if (width == 1 ? row.cells.size() != 1 : row.cells.size() <= std::max(label, file)) {
      return fail("line {} has {} cells, but the last line has {}", row.line, row.cells.size(),
                  width);
    }
    if (width == 1) {
      truth.in_order.push_back(row.cells[0]);
      continue;
    }
    const auto [known, is_new] =
        truth.by_sample.emplace(join(steps_of(row.cells[file]), "/"), row.cells[label]);
    if (is_new || known->second == row.cells[label]) continue;
    return fail("line {} gives '{}' a second class", row.line, printable(row.cells[file]));
  }
  return truth;
}

Result<TruthFile> truth_in_file(const RandomAccessFile& file) {
  const std::string start = file.start(NpyHeader::kMostBytes);
  if (!NpyArray::is_npy(as_bytes(start))) {
    if (file.size() > kMostTruthTextBytes)
      return fail("it is past the limit of {} bytes", kMostTruthTextBytes);
    TG_ASSIGN(const Bytes content, file.whole());
    return truth_in_table(decode_text(content.span()));
  }
  TG_ASSIGN(const NpyHeader header, NpyHeader::parse(as_bytes(start)));
  if (header.bytes + header.data_bytes() != file.size()) return fail("it is truncated or damaged");
  const StoredArray array{header, [&] { return reader_of(file, header.bytes); }};
  TG_ASSIGN(std::vector<std::string> classes,
            truth_in(array, header.shape.empty() ? 1 : header.shape[0]));
  return TruthFile{std::move(classes)};
}

}  // namespace

Result<std::vector<std::string>> truth_in(const StoredArray& array, int64_t samples) {
  const Shape& shape = array.shape();
  const int64_t elements = element_count(shape);
  const bool has_row_each =
      !shape.empty() && shape[0] == samples && without_ones(shape).size() <= 2;
  if (elements == 0 ||
      !(elements == samples || has_row_each || (samples == 1 && without_ones(shape).size() == 1))) {
    return fail("the labels have shape {}, but there {} {} sample{}", to_string(shape),
                samples == 1 ? "is" : "are", samples, samples == 1 ? "" : "s");
  }
  TG_ASSIGN(const ByteReader reader, array.open_by_rows());
  std::vector<std::string> classes;
  for (int64_t sample = 0; sample < samples; ++sample) {
    TG_ASSIGN(const NpyArray row,
              array.read_part(reader, {elements / samples}).and_then(NpyArray::parse));
    TG_ASSIGN(classes.emplace_back(), class_of_row(row, sample));
  }
  return classes;
}

Result<TruthFile> TruthFile::read(const std::string& path) {
  TG_ASSIGN(const RandomAccessFile file, RandomAccessFile::open(path));
  return about(path, truth_in_file(file));
}

const std::string* TruthFile::find(const std::string& sample_path) const {
  std::error_code ignored;
  std::vector<std::string> steps =
      steps_of(std::filesystem::absolute(sample_path, ignored).lexically_normal());
  for (; !steps.empty(); steps.erase(steps.begin())) {
    const std::filesystem::path name = join(steps, "/");
    for (const std::string& key : {name.string(), (name.parent_path() / name.stem()).string()}) {
      if (const auto found = by_sample.find(key); found != by_sample.end()) return &found->second;
    }
  }
  return nullptr;
}

}  // namespace tegula::data
