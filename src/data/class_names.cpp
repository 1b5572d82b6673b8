#include "data/class_names.h"

#include <algorithm>

#include "base/text.h"
#include "data/names.h"
#include "io/labels.h"

namespace tegula::data {
namespace {

constexpr int64_t kImageNetWithBackground = 1001;

// Finds a label by its whole text, or else by one of the names in "n01440764 tench, Tinca tinca".
class LabelIndex {
 public:
  explicit LabelIndex(std::span<const std::string> labels) {
    for (int64_t i = 0; i < std::ssize(labels); ++i) {
      const std::string& label = labels[i];
      exact_[label].insert(i);
      folded_[folded(label)].insert(i);
      const size_t gap = std::min(label.find(' '), label.size());
      const bool has_synset = label.starts_with('n') && index_in(label.substr(1, gap - 1));
      if (has_synset) parts_[label.substr(0, gap)].insert(i);
      // A label with a slash makes a folder inside another.
      parts_[folded(label.substr(0, label.find('/')))].insert(i);
      for (const std::string& part : split(label.substr(has_synset ? gap : 0), ','))
        parts_[folded(part)].insert(i);
    }
    folded_.erase("");
    parts_.erase("");
  }

  // Nothing if no label has that name, or several have.
  std::optional<int64_t> find(const std::string& name) const {
    for (const auto* index : {&exact_, &folded_, &parts_}) {
      const auto found = index->find(index == &exact_ ? name : folded(name));
      if (found == index->end()) continue;
      return found->second.size() == 1 ? std::optional(*found->second.begin()) : std::nullopt;
    }
    return std::nullopt;
  }

 private:
  std::map<std::string, std::set<int64_t>> exact_, folded_, parts_;
};

ClassMatch matched_by(const std::set<std::string>& names, const auto& find) {
  ClassMatch match;
  for (const std::string& name : names) {
    if (const std::optional<int64_t> index = find(name)) match.by_name[name] = *index;
  }
  return match;
}

Result<ClassMatch> as_indices(ClassMatch match, int64_t classes) {
  match.are_indices = true;
  for (const auto& [name, index] : match.by_name) {
    if (index < classes) continue;
    return fail("it has class {}, but the model has {} classes, from 0 to {}", index, classes,
                classes - 1);
  }
  return match;
}

std::optional<ClassMatch> in_sorted_order(const std::set<std::string>& names,
                                          std::span<const std::string> labels, int64_t classes) {
  int64_t next = classes - std::ssize(names);
  if (next != 0 && !(next == 1 && has_background(labels, classes))) return std::nullopt;
  ClassMatch match{
      .is_by_order = true,
      .note = fmt::format("its {} classes are numbered in sorted order, so '{}' is class {}",
                          names.size(), printable(*names.begin()), next)};
  if (!labels.empty()) match.note += fmt::format(", '{}'", printable(labels[next]));
  for (const std::string& name : names) match.by_name[name] = next++;
  return match;
}

}  // namespace

bool has_background(std::span<const std::string> labels, int64_t classes) {
  return classes == kImageNetWithBackground || (!labels.empty() && is_background(labels[0]));
}

Result<ClassMatch> match_classes(const std::set<std::string>& names,
                                 std::span<const std::string> labels, int64_t classes,
                                 bool prefers_indices) {
  const LabelIndex index(labels);
  const ClassMatch by_label =
      matched_by(names, [&](const std::string& name) { return index.find(name); });
  const ClassMatch by_number = matched_by(names, index_in);
  const bool are_numbers = by_number.by_name.size() == names.size();
  if (are_numbers && prefers_indices) return as_indices(by_number, classes);
  if (by_label.by_name.size() == names.size()) return by_label;
  if (are_numbers) return as_indices(by_number, classes);

  // A name that is a label must have that label's place in the order.
  const std::optional<ClassMatch> sorted = in_sorted_order(names, labels, classes);
  if (sorted && std::ranges::includes(sorted->by_name, by_label.by_name)) return *sorted;
  const std::string& unknown = *std::ranges::find_if(
      names, [&](const std::string& name) { return !by_label.by_name.contains(name); });
  if (labels.empty()) {
    return fail(
        "it has {} class{}, such as '{}', but the model has {}; give the model's classes "
        "with " TG_OPTION("labels"),
        names.size(), names.size() == 1 ? "" : "es", printable(unknown), classes);
  }
  return fail(
      "{} of its {} classes {} not match exactly one of the labels, such as '{}'; call each by its "
      "label or its index",
      names.size() - by_label.by_name.size(), names.size(),
      names.size() - by_label.by_name.size() == 1 ? "does" : "do", printable(unknown));
}

}  // namespace tegula::data
