#include "io/label_lines.h"

#include <charconv>
#include <cmath>

#include <fmt/core.h>

#include "base/text.h"

namespace tegula {
namespace {

constexpr std::string_view kBlank = " \t";
constexpr std::string_view kDigits = "0123456789";
constexpr std::string_view kQuotes = "\"'";
constexpr std::string_view kSeparators = "\t,:;=|";

std::string_view without_ends(std::string_view text, std::string_view characters) {
  const size_t first = text.find_first_not_of(characters);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(characters) + 1 - first);
}

bool starts_with_one_of(std::string_view text, std::string_view characters) {
  return text.find_first_of(characters) == 0;
}

// Removes the quotes that a spreadsheet or Python adds, and the separators of trailing empty cells.
std::string unquoted(std::string_view text) {
  const std::string_view inner = without_ends(text, " \t,;}");
  if (inner.empty()) return std::string(without_ends(text, kBlank));  // The label is punctuation.
  if (inner.size() < 2 || !starts_with_one_of(inner, kQuotes) || inner.back() != inner.front()) {
    return std::string(without_ends(text, " \t,;"));
  }
  std::string label;
  for (size_t i = 1; i + 1 < inner.size(); ++i) {
    label += inner[i];
    if (inner[i] == '"' && inner[i + 1] == '"') ++i;
  }
  return label;
}

std::optional<NumberedLabel> with_index_first(std::string_view text) {
  if (text.starts_with('{')) text.remove_prefix(1);
  if (const size_t mark = text.find_first_of(kSeparators); mark != std::string_view::npos) {
    if (const std::optional<int64_t> index = index_in(text.substr(0, mark))) {
      return {{*index, unquoted(text.substr(mark + 1)), true}};
    }
  }
  const size_t end = std::min(text.find_first_not_of(kDigits), text.size());
  const std::optional<int64_t> index = index_in(text.substr(0, end));
  const size_t gap = text.find_first_not_of(' ', end);
  if (!index || gap == std::string_view::npos) return std::nullopt;
  const std::string_view rest = text.substr(gap);
  // "0.5 mm" and "3-toed sloth" are labels, and "2. cat" and "2 - cat" are not.
  if (starts_with_one_of(rest, ".-)") && starts_with_one_of(rest.substr(1), kBlank)) {
    return {{*index, unquoted(rest.substr(1)), true}};
  }
  if (gap == end) return std::nullopt;
  return {{*index, std::string(rest)}};
}

std::optional<NumberedLabel> with_index_last(std::string_view text) {
  text = without_ends(text, ",;{}");
  const size_t start = text.find_last_not_of("0123456789\"'");
  if (start == std::string_view::npos) return std::nullopt;
  const std::optional<int64_t> index = index_in(text.substr(start + 1));
  const size_t gap = text.find_last_not_of(' ', start);
  if (!index || gap == std::string_view::npos) return std::nullopt;
  if (starts_with_one_of(text.substr(gap), kSeparators)) {
    return {{*index, unquoted(text.substr(0, gap)), true}};
  }
  if (gap == start) return std::nullopt;
  return {{*index, std::string(text.substr(0, gap + 1))}};
}

}  // namespace

LabelLine label_entry(int64_t number, std::string label, std::optional<int64_t> index,
                      std::string_view noun) {
  LabelLine entry{.number = number, .text = label, .noun = noun};
  if (!index) return entry;
  entry.text = fmt::format("{}: {}", *index, label);
  entry.has_stated_index = true;
  entry.index_first = {*index, std::move(label), true};
  return entry;
}

std::optional<int64_t> index_in(std::string_view text) {
  text = without_ends(without_ends(text, kBlank), kQuotes);
  double index = 0;
  const char* end = text.data() + text.size();
  if (!starts_with_one_of(text, kDigits) || std::from_chars(text.data(), end, index).ptr != end ||
      index != std::floor(index) || index > INT32_MAX) {
    return std::nullopt;
  }
  return static_cast<int64_t>(index);
}

std::vector<LabelLine> label_lines(ByteSpan file) {
  const std::string text = decode_text(file);
  std::vector<LabelLine> lines;
  int64_t number = 1;
  for (size_t begin = 0; begin < text.size(); ++number) {
    const size_t end = std::min(text.find_first_of("\r\n", begin), text.size());
    const std::string_view line = without_ends({&text[begin], end - begin}, kBlank);
    if (!line.empty()) {
      lines.push_back({number, std::string(line), with_index_first(line), with_index_last(line)});
    }
    begin = end + (text.compare(end, 2, "\r\n") == 0 ? 2 : 1);
  }
  return lines;
}

}  // namespace tegula
