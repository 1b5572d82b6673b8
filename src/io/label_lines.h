#pragma once

#include <optional>
#include <string>

#include "base/bytes.h"

namespace tegula {

/// A line taken apart as an index and a label, which it may only look like.
struct NumberedLabel {
  int64_t index = 0;
  std::string label;
  bool is_punctuated = false;  ///< More than a space is between the two, as no label would have.
};

struct LabelLine {
  int64_t number = 0;  ///< From 1, blank lines included.
  std::string text;
  std::optional<NumberedLabel> index_first;  ///< As in `2 cat`, `2,cat` or `2: 'cat',`.
  std::optional<NumberedLabel> index_last;   ///< As in `cat 2` or `cat,2`.
};

/// Those that are not blank, without the space around them.
std::vector<LabelLine> label_lines(ByteSpan file);

}  // namespace tegula
