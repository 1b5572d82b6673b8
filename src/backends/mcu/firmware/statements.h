#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/bytes.h"

// The body of a generated function. What repeats in it, such as the steps of a recurrent layer or
// the stripes of a chain, becomes a loop.
namespace tegula::aot {

struct Statement {
  /// Whole lines of C, with `@` for each number.
  std::string pattern;
  std::vector<int64_t> numbers;
};

/// Stores a table among the model's constants, and gives the C for its address.
using StoreTable = std::function<std::string(Bytes)>;

std::string to_c(std::span<const Statement> statements, const StoreTable& store);

/// A name from the model, as the text of a C comment. Nothing in it can end the comment, join two
/// lines, make a trigraph or stand for a number.
std::string comment_text(std::string_view name);

}  // namespace tegula::aot
