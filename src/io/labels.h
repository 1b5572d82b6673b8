#pragma once

#include <string>

#include "base/bytes.h"
#include "base/result.h"
#include "io/label_lines.h"

namespace tegula {

struct Labels {
  std::vector<std::string> by_class;  ///< Empty for a class that the file leaves out.
  /// Set if the file numbers its classes differently from the model.
  std::string note;
};

/// Parses a file with a line per class, in order or with its index. `class_counts` has the size of
/// each of the model's outputs, and the result matches one of them. An ambiguous file is refused.
Result<Labels> parse_labels(ByteSpan file, std::span<const int64_t> class_counts);
Result<Labels> fit_labels(std::span<const LabelLine> lines, std::span<const int64_t> class_counts);

/// How many classes the lines name, for a model that does not say how many it has.
int64_t listed_classes(std::span<const LabelLine> lines);

/// Whether the label is that of a first class which stands for "nothing".
bool is_background(std::string_view label);

}  // namespace tegula
