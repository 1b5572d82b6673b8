#include "io/labels.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "io/label_lines.h"

namespace tegula {
namespace {

using LabelLines = std::span<const LabelLine>;
using IndexSide = std::optional<NumberedLabel> LabelLine::*;

constexpr std::string_view kBackgroundNote =
    "the model has one class fewer, so the background label is left out";
constexpr std::string_view kNumberingAdvice = "start every line with its class's index, from 0";

Result<Labels> in_line_order(LabelLines lines, int64_t classes) {
  Labels labels;
  if (std::ssize(lines) == classes + 1 && is_background(lines[0].text)) {
    lines = lines.subspan(1);
    labels.note = kBackgroundNote;
  }
  if (std::ssize(lines) != classes) {
    return fail("it has {} labels, but the output has {} values; give one label per line and class",
                lines.size(), classes);
  }
  for (const LabelLine& line : lines) labels.by_class.push_back(line.text);
  return labels;
}

// Whether the numbers on that side of the lines are class indices, perhaps with a few mistakes.
// Those of "35 mm" and "50 mm", or of "1 cent", "2 cents" and "5 cents", are not.
bool has_indices(LabelLines lines, IndexSide side, int64_t classes) {
  std::set<int64_t> indices;
  int64_t punctuated = 0;
  for (const LabelLine& line : lines) {
    if (!(line.*side)) continue;
    indices.insert((line.*side)->index);
    punctuated += (line.*side)->is_punctuated ? 1 : 0;
  }
  const int64_t count = std::ssize(lines);
  const int64_t in_range =
      std::distance(indices.begin(), indices.upper_bound(std::max(classes, count)));
  if (2 * in_range <= count) return false;
  if (in_range == count) return true;
  const bool is_marked = indices.contains(0) || 2 * punctuated > count || 8 * in_range >= 7 * count;
  // A file with exactly one line per class may well have no indices, so it needs stronger evidence.
  return is_marked && (count != classes || 4 * in_range >= 3 * count);
}

// The lines that have an index, skipping a header, comments and the braces of a dictionary.
Result<std::map<int64_t, const LabelLine*>> lines_by_index(LabelLines lines, IndexSide side,
                                                           int64_t classes) {
  const bool may_be_plain = std::ssize(lines) == classes;
  std::map<int64_t, const LabelLine*> by_index;
  for (const LabelLine& line : lines) {
    if (line.*side) {
      const auto [known, is_new] = by_index.emplace((line.*side)->index, &line);
      if (is_new) continue;
      return fail("{}s {} and {} both have index {}; {}", line.noun, known->second->number,
                  line.number, known->first, kNumberingAdvice);
    }
    const bool is_filler = line.text.find_first_not_of("{},;\t") == std::string::npos;
    if (is_filler || line.text.starts_with('#') || (by_index.empty() && !may_be_plain)) continue;
    return fail("{} {}, '{}', has no index, though most do; {}", line.noun, line.number,
                printable(line.text), kNumberingAdvice);
  }
  return by_index;
}

// Whether every number that a line has is the line's own position.
bool counts_lines_from(int64_t first, LabelLines lines, IndexSide side) {
  return std::ranges::all_of(lines, [&](const LabelLine& line) {
    return !(line.*side) || (line.*side)->index == first + (&line - lines.data());
  });
}

// Whether the labels are mostly alike without their numbers, as in "0 fingers", "1 finger" and "2
// fingers".
bool needs_numbers(const std::map<int64_t, const LabelLine*>& by_index, IndexSide side) {
  std::set<std::string_view> distinct;
  for (const auto& [index, line] : by_index) distinct.insert((line->*side)->label);
  return 4 * distinct.size() < 3 * by_index.size();
}

Result<Labels> by_indices(LabelLines lines, IndexSide side, int64_t classes) {
  TG_ASSIGN(auto by_index, lines_by_index(lines, side, classes));
  const auto& [first, first_line] = *by_index.begin();
  const auto& [last, last_line] = *by_index.rbegin();
  const NumberedLabel& lowest = *(first_line->*side);
  const bool has_gaps = last - first + 1 > std::ssize(by_index);
  Labels labels;
  int64_t shift = 0;
  if (last == classes && first == 0 && is_background(lowest.label)) {
    shift = 1;
    labels.note = kBackgroundNote;
  } else if (last == classes && first == 1) {
    shift = 1;
    labels.note = "its indices count from 1, so 1 is class 0";
  } else if (last >= classes) {
    return fail("{} {} has index {}, but the output has {} values, from 0 to {}", last_line->noun,
                last_line->number, last, classes, classes - 1);
  } else if (last < classes - 1 && (!has_gaps || last == classes - 2 || 2 * last < classes)) {
    // Such a file is for another model, or for one without a background class before the others.
    return fail(
        "its indices end at {}, but the output has {} values; if they are right for this model, "
        "add a line for class {}",
        last, classes, classes - 1);
  }
  // "1 star", "10 stars", "2 stars" could also be folder names in sorted order, which is how
  // training tools number classes.
  const bool counts_from_0_in_front = side == &LabelLine::index_first && first == 0;
  if (!lowest.is_punctuated && !counts_from_0_in_front && std::ssize(lines) == classes) {
    return fail(
        "the number in line {}, '{}', may be an index or part of the label, and the lines are not "
        "in that order; {}",
        first_line->number, printable(first_line->text), kNumberingAdvice);
  }
  const bool keeps_numbers = !lowest.is_punctuated && needs_numbers(by_index, side);
  labels.by_class.resize(classes);
  for (const auto& [index, line] : by_index) {
    if (index < shift) continue;
    labels.by_class[index - shift] = keeps_numbers ? line->text : (line->*side)->label;
  }
  return labels;
}

Result<Labels> for_classes(LabelLines lines, int64_t classes) {
  if (std::ranges::any_of(lines, &LabelLine::has_stated_index)) {
    return by_indices(lines, &LabelLine::index_first, classes);
  }
  for (const IndexSide side : {&LabelLine::index_first, &LabelLine::index_last}) {
    if (!has_indices(lines, side, classes)) continue;
    const auto is_numbered = [&](const LabelLine& line) { return (line.*side).has_value(); };
    const bool is_in_order = counts_lines_from(0, lines, side) || counts_lines_from(1, lines, side);
    const bool are_plainly_indices =
        std::ranges::all_of(lines, is_numbered) &&
        ((lines[0].*side)->is_punctuated ||
         (side == &LabelLine::index_first && (lines[0].*side)->index == 0));
    // Both readings then give the same classes, and "1 star" or "class 0" stays whole.
    if (std::ssize(lines) == classes && is_in_order && !are_plainly_indices) break;
    return by_indices(lines, side, classes);
  }
  return in_line_order(lines, classes);
}

}  // namespace

bool is_background(std::string_view label) {
  return label.ends_with("background") || label.ends_with("background__") || label == "???";
}

int64_t listed_classes(std::span<const LabelLine> lines) {
  constexpr int64_t kMostClasses = 1 << 20;
  int64_t numbered = 0;
  int64_t classes = 0;
  for (const LabelLine& line : lines) {
    if (!line.index_first) continue;
    ++numbered;
    classes = std::clamp(line.index_first->index + 1, classes, kMostClasses);
  }
  return 2 * numbered > std::ssize(lines) ? classes : std::ssize(lines);
}

Result<Labels> parse_labels(ByteSpan file, std::span<const int64_t> class_counts) {
  return fit_labels(label_lines(file), class_counts);
}

Result<Labels> fit_labels(std::span<const LabelLine> lines, std::span<const int64_t> class_counts) {
  if (class_counts.empty()) return fail("the model has no output to label");
  // The output whose size is nearest to the number of lines is tried first.
  std::vector<int64_t> counts(class_counts.begin(), class_counts.end());
  std::ranges::sort(counts, {}, [&](int64_t count) {
    return std::pair{std::abs(count - std::ssize(lines)), count};
  });
  counts.erase(std::unique(counts.begin(), counts.end()), counts.end());
  for (const int64_t classes : counts) {
    if (Result<Labels> labels = for_classes(lines, classes)) return labels;
  }
  return for_classes(lines, counts[0]);
}

}  // namespace tegula
