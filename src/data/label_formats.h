#pragma once

#include "data/label_file.h"

namespace tegula::data {

/// Whether labels are usually found under that key, as they are under `id2label` and `names`.
bool is_key_of_labels(std::string_view key);

/// Whether the text is a JSON list or object.
bool is_json_tree(std::string_view text);

/// Both take a list, or a mapping between indices and labels, which may lie under such a key.
Result<LabelLines> json_labels(std::string_view text);
Result<LabelLines> yaml_labels(std::string text);

/// Nothing unless a header names the column of labels, or a file that is named as a table has just
/// one row.
Result<std::optional<LabelLines>> table_labels(std::string_view text, bool is_named_as_table);

}  // namespace tegula::data
