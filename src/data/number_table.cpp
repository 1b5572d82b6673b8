#include <algorithm>
#include <cmath>

#include "base/one_of.h"
#include "base/text.h"
#include "data/formats.h"
#include "data/names.h"
#include "data/number_columns.h"

namespace tegula::data {
namespace {

constexpr int64_t kMostTableBytes = 256 << 20;

using Columns = std::vector<const Column*>;

struct TableShape {
  Shape shape;
  bool has_sample_rows = false;
};

// The input's shape with that many elements, if at most one of its sizes is free.
std::optional<Shape> sized_for(Shape shape, int64_t elements) {
  const auto free = std::ranges::find_if(shape, [](int64_t size) { return size < 0; });
  if (free != shape.end()) {
    *free = 1;
    if (!check_shape(shape)) return std::nullopt;
    *free = elements / element_count(shape);
  }
  return element_count(shape) == elements ? std::optional(shape) : std::nullopt;
}

std::optional<TableShape> table_shape(const Shape& input, int64_t rows, int64_t columns) {
  const bool is_line = rows == 1 || columns == 1;
  const std::optional<Shape> whole = sized_for(input, rows * columns);
  for (size_t axis = 0; whole && axis <= whole->size(); ++axis) {
    // One sample: a line of its values, or a table whose rows are its last axes.
    const bool splits_rows = axis < input.size() && element_count(*whole, axis) == columns &&
                             std::ranges::min(std::span(input).subspan(axis)) > 0;
    if (is_line || splits_rows) return TableShape{*whole};
  }
  std::optional<Shape> each = sized_for(input, columns);
  if (!each) return std::nullopt;
  each->insert(each->begin(), rows);
  return TableShape{*each, true};
}

std::optional<TableShape> table_shape(const Columns& columns, const Wanted& wanted) {
  if (columns.empty()) return std::nullopt;
  for (const Shape& shape : wanted.ports.shapes[wanted.input]) {
    auto found =
        table_shape(with_one_row(shape), std::ssize(columns[0]->numbers), std::ssize(columns));
    if (found) return found;
  }
  return std::nullopt;
}

// Beside a column x, or a column z, y is a coordinate.
const Column* label_column(std::span<const Column> columns) {
  const auto has_heading = [&](std::string_view name) {
    return std::ranges::any_of(
        columns, [&](const Column& c) { return folded(c.heading.value_or("")) == name; });
  };
  const bool y_is_coordinate = has_heading("x") || has_heading("z");
  for (const Column& column : columns) {
    const std::string heading = folded(column.heading.value_or(""));
    if (names_truth(heading) && !(heading == "y" && y_is_coordinate)) return &column;
  }
  return columns.back().has_text && !columns.back().has_numbers ? &columns.back() : nullptr;
}

bool may_be_index(const Column* column) {
  const std::vector<std::string> words = words_of(column->heading.value_or(""));
  return !words.empty() && is_one_of<std::string_view>(words[0], {"id", "index", "row", "unnamed",
                                                                  "t", "time", "timestamp"});
}

// Text has no type. Numbers are real ones, unless they may be pixels, which the rules for uint8
// arrays then ask about.
StoredArray table_array(const Columns& columns, const Shape& shape, const Wanted& wanted) {
  std::vector<double> values;
  values.reserve(element_count(shape));
  for (size_t row = 0; row < columns[0]->numbers.size(); ++row) {
    for (const Column* column : columns) values.push_back(column->numbers[row]);
  }
  const auto is_pixel = [](double x) { return x >= 0 && x <= 255 && x == std::floor(x); };
  const Shape input = wanted.ports.usual_shape(wanted.input);
  const bool may_be_pixels = wanted.options.meaning == Meaning::kPixels ||
                             (wanted.options.meaning == Meaning::kValues && input.size() == 4 &&
                              picture_axes(input) && std::ranges::max(values) > 1);
  if (!may_be_pixels || !std::ranges::all_of(values, is_pixel)) {
    return StoredArray::held(NpyHeader::of(DType::kFloat64, shape), Bytes(std::move(values)));
  }
  return StoredArray::held(NpyHeader::of(DType::kUInt8, shape),
                           Bytes(std::vector<uint8_t>(values.begin(), values.end())));
}

}  // namespace

Result<InputSource> read_number_table(const RandomAccessFile& file, const Wanted& wanted) {
  if (file.size() > kMostTableBytes) {
    return fail("it is past the limit of {} bytes for a table; save it as .npy", kMostTableBytes);
  }
  TG_ASSIGN(const Bytes content, file.whole());
  TG_ASSIGN(const std::vector<Column> all, columns_of(decode_text(content.span())));
  const Column* labels = label_column(all);
  Columns columns;
  for (const Column& column : all) {
    // The first column has no heading where pandas or R has written its row numbers.
    const bool is_index = &column == all.data() && column.heading == "";
    if (&column != labels && !is_index && column.has_numbers) columns.push_back(&column);
  }
  if (!table_shape(columns, wanted)) std::erase_if(columns, may_be_index);
  for (const Column* column : columns) {
    if (!column->fault.empty()) return fail("{}", column->fault);
  }
  const std::optional<TableShape> found = table_shape(columns, wanted);
  const size_t rows = all[0].numbers.size();
  if (!found) {
    // A cell that is not a number leaves a table of one row a column short.
    const auto faulty = std::ranges::find_if(all, [](const Column& c) { return !c.fault.empty(); });
    return fail(
        "it has {} row{} of {} number{}, but the input is {}{}; give a row for each sample, and "
        "head any column of classes 'label'",
        rows, rows == 1 ? "" : "s", columns.size(), columns.size() == 1 ? "" : "s",
        to_string(wanted.ports.usual_shape(wanted.input)),
        faulty == all.end() ? "" : fmt::format(" ({})", faulty->fault));
  }
  InputSource source{
      .array = table_array(columns, found->shape, wanted),
      .parts = found->has_sample_rows ? InputSource::Parts::kRows : InputSource::Parts::kByShape};
  std::vector<std::string> others;
  for (size_t i = 0, kept = 0; i < all.size(); ++i) {
    if (kept < columns.size() && columns[kept] == &all[i]) {
      ++kept;
    } else {
      others.push_back(all[i].heading.value_or("").empty()
                           ? std::to_string(i + 1)
                           : fmt::format("'{}'", printable(*all[i].heading)));
    }
  }
  if (!others.empty())
    source.notes.push_back("columns that are not part of the input: " + join(others, ", "));
  if (labels != nullptr) source.label_cells = labels->cells;
  return source;
}

}  // namespace tegula::data
