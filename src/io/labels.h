#pragma once

#include <string>

#include "base/bytes.h"
#include "base/result.h"

namespace tegula {

struct Labels {
  std::vector<std::string> by_class;  ///< Empty for a class that the file leaves out.
  std::string note;                   ///< Set where the file does not count as the model does.
};

/// A line for each class, in order or with its index. `class_counts` has the size of each of the
/// model's outputs, and the result has one of those. A file that could mean two things is refused.
Result<Labels> parse_labels(ByteSpan file, std::span<const int64_t> class_counts);

}  // namespace tegula
