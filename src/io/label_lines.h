#pragma once

#include <optional>
#include <string>

#include "base/bytes.h"

namespace tegula {

/// A line parsed as an index and a label. The number may turn out to be part of the label.
struct NumberedLabel {
  int64_t index = 0;
  std::string label;
  /// The two are separated by more than a space, which is unlikely within a label.
  bool is_punctuated = false;
};

struct LabelLine {
  int64_t number = 0;  ///< From 1, blank lines included.
  std::string text;
  std::optional<NumberedLabel> index_first;  ///< As in `2 cat`, `2,cat` or `2: 'cat',`.
  std::optional<NumberedLabel> index_last;   ///< As in `cat 2` or `cat,2`.
  std::string_view noun = "line";            ///< What messages call it.
  bool has_stated_index = false;             ///< The format says that `index_first` is one.
};

/// For a file whose format says which is the label and which, if any, its index.
LabelLine label_entry(int64_t number, std::string label, std::optional<int64_t> index,
                      std::string_view noun);

/// The class index that the text is. Spreadsheets also write 10 as 10.0 or 1.0E+01.
std::optional<int64_t> index_in(std::string_view text);

/// The lines that are not blank, with surrounding space removed.
std::vector<LabelLine> label_lines(ByteSpan file);

}  // namespace tegula
