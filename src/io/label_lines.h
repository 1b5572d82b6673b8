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
};

/// The lines that are not blank, with surrounding space removed.
std::vector<LabelLine> label_lines(ByteSpan file);

}  // namespace tegula
