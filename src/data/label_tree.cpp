#include <algorithm>
#include <array>
#include <map>

#include <nlohmann/json.hpp>
#include <yaml-cpp/yaml.h>

#include "base/text.h"
#include "data/label_formats.h"
#include "data/names.h"

namespace tegula::data {
namespace {

// Not the project's ordered kind, which takes quadratic time to read a large object.
using Tree = nlohmann::json;

// In order of preference, and folded.
constexpr std::array<std::string_view, 11> kLabelKeys = {
    "id2label", "idxtoclass", "names",      "classnames", "labelnames", "labels",
    "classes",  "labelmap",   "categories", "label2id",   "classtoidx"};
// Labels lie no deeper than in {"model": {"names": [{"name": ...}]}}.
constexpr int kDeepestLabel = 4;
constexpr int64_t kMostYamlBytes = 4 << 20;
// Aliases let a small file stand for a huge tree.
constexpr int64_t kMostYamlWork = 64 << 20;

const Tree* member_named(const Tree& tree, std::span<const std::string_view> keys) {
  if (!tree.is_object()) return nullptr;
  for (const std::string_view wanted : keys) {
    for (auto item = tree.begin(); item != tree.end(); ++item) {
      if (folded(item.key()) == wanted) return &*item;
    }
  }
  return nullptr;
}

const Tree& labels_within(const Tree& root) {
  if (const Tree* own = member_named(root, kLabelKeys); own != nullptr && own->is_structured())
    return *own;
  if (!root.is_object()) return root;
  for (const Tree& part : root) {
    if (const Tree* own = member_named(part, kLabelKeys); own != nullptr && own->is_structured())
      return *own;
  }
  return root;
}

std::optional<std::string> scalar_text(const Tree* value) {
  if (value == nullptr || value->is_structured() || value->is_null()) return std::nullopt;
  return value->is_string() ? value->get<std::string>() : value->dump();
}

// Keras lists a synset's number before its name, and COCO has a record for each class.
std::optional<std::string> label_text(const Tree& value) {
  constexpr std::array<std::string_view, 5> kKeys = {"displayname", "name", "label", "classname",
                                                     "class"};
  if (value.is_array()) return value.empty() ? std::nullopt : scalar_text(&value.back());
  return scalar_text(value.is_object() ? member_named(value, kKeys) : &value);
}

std::optional<int64_t> index_value(const Tree* value) {
  return index_in(scalar_text(value).value_or(""));
}

Result<LabelLines> listed_labels(const Tree& list) {
  constexpr std::array<std::string_view, 4> kKeys = {"index", "id", "classid", "labelid"};
  LabelLines lines;
  for (const Tree& item : list) {
    const std::optional<std::string> label = label_text(item);
    const int64_t number = std::ssize(lines) + 1;
    if (!label) return fail("item {} of its list has no label", number);
    lines.push_back(label_entry(number, *label, index_value(member_named(item, kKeys)), "item"));
  }
  return lines;
}

Result<LabelLines> mapped_labels(const Tree& mapping) {
  bool has_index_keys = true;
  bool has_index_values = true;
  for (const auto& item : mapping.items()) {
    has_index_keys = has_index_keys && index_in(item.key());
    has_index_values = has_index_values && index_value(&item.value());
  }
  // JSON's keys are always text, so {"10": 0, "20": 1} has its indices as values.
  if (has_index_values &&
      std::ranges::all_of(mapping, [](const Tree& value) { return value.is_number(); })) {
    has_index_keys = false;
  }
  if (!has_index_keys && !has_index_values) {
    return fail(
        "it has no list of labels and no mapping between indices and labels, at its top or under a "
        "key such as 'names' or 'id2label'");
  }
  std::map<int64_t, std::string> by_index;
  for (const auto& item : mapping.items()) {
    const std::optional<std::string> label = has_index_keys ? label_text(item.value()) : item.key();
    if (!label) return fail("its index {} has no label", printable(item.key()));
    const int64_t index = has_index_keys ? *index_in(item.key()) : *index_value(&item.value());
    if (const auto [known, is_new] = by_index.emplace(index, *label); !is_new) {
      return fail("'{}' and '{}' both have index {}", printable(known->second), printable(*label),
                  index);
    }
  }
  LabelLines lines;
  for (const auto& [index, label] : by_index) {
    lines.push_back(label_entry(std::ssize(lines) + 1, label, index, "item"));
  }
  return lines;
}

Result<LabelLines> tree_labels(const Tree& root) {
  const Tree& labels = labels_within(root);
  if (labels.is_array()) return listed_labels(labels);
  if (labels.is_object()) return mapped_labels(labels);
  return fail("it has no list of labels and no mapping between indices and labels");
}

// Every scalar stays text, so that the labels `no` and `007` do. `work` is what may still be done.
Result<Tree> tree_of(const YAML::Node& node, int depth, int64_t& work) {
  constexpr int64_t kWorkPerNode = 64;
  work -= kWorkPerNode + (node.IsScalar() ? std::ssize(node.Scalar()) : 0);
  if (work < 0) return fail("with its aliases, it is past the limit of {} bytes", kMostYamlWork);
  if (node.IsScalar()) return Tree(node.Scalar());
  if (node.IsNull() || depth == kDeepestLabel) return Tree();
  Tree tree = node.IsMap() ? Tree::object() : Tree::array();
  for (const auto& item : node) {
    if (node.IsSequence()) {
      TG_ASSIGN(tree.emplace_back(), tree_of(item, depth + 1, work));
      continue;
    }
    const std::string& key = item.first.Scalar();
    work -= std::ssize(key);
    if (tree.contains(key))
      return fail("line {} repeats the key '{}'", item.first.Mark().line + 1, printable(key));
    TG_ASSIGN(tree[key], tree_of(item.second, depth + 1, work));
  }
  return tree;
}

}  // namespace

bool is_key_of_labels(std::string_view key) {
  return std::ranges::count(kLabelKeys, folded(key)) > 0;
}

bool is_json_tree(std::string_view text) {
  const size_t first = text.find_first_not_of(" \t\r\n");
  return first != std::string_view::npos && (text[first] == '[' || text[first] == '{') &&
         Tree::accept(text);
}

Result<LabelLines> json_labels(std::string_view text) {
  try {
    return tree_labels(Tree::parse(text, nullptr, true, /*ignore_comments=*/true));
  } catch (const Tree::exception& error) {
    const std::string_view what = error.what();
    return fail("it is not valid JSON: {}", printable(what.substr(what.find(']') + 2, 200)));
  }
}

Result<LabelLines> yaml_labels(std::string text) {
  if (std::ssize(text) > kMostYamlBytes) {
    return fail("it is past the limit of {} bytes for YAML", kMostYamlBytes);
  }
  // yaml-cpp does not take a lone CR for the end of a line.
  if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
  try {
    int64_t work = kMostYamlWork;
    return tree_of(YAML::Load(text), 0, work).and_then(tree_labels);
  } catch (const YAML::Exception& error) {
    return fail("it is not valid YAML: line {}: {}", error.mark.line + 1, printable(error.msg));
  }
}

}  // namespace tegula::data
