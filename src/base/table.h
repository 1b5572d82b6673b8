#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace tegula {

/// What a command prints: text for people, or one JSON document.
enum class Format : uint8_t { kText, kJson };

/// Aligned columns for a terminal. Cells may hold any text from a model.
class Table {
 public:
  /// A heading that starts with `>` is that of a right-aligned column. A column whose heading
  /// starts with `?` is left out if all its cells are empty.
  explicit Table(std::vector<std::string> headings);

  void add(std::vector<std::string> cells);
  std::string render() const;

 private:
  std::vector<bool> right_aligned_, is_shown_;
  std::vector<std::vector<std::string>> rows_;
};

/// For a table. Converters join paths with semicolons, and the end of the first says most.
std::string shortened(const std::string& name, size_t longest = 44);

/// The same for a message, in quotes and with no control characters.
std::string quoted_name(const std::string& name);

}  // namespace tegula
