#pragma once

#include "import/value.h"

// A graph does not show what its importer made of the inputs' sizes, since that arithmetic is
// folded away. A trace does, so that imports at several sizes can be compared.
namespace tegula::importing {

/// One result of one source operator.
struct TracedResult {
  std::string name;
  Shape shape;  ///< In the source's order.
  bool is_constant = false;
  /// Of a constant small enough to be a list of sizes. A comparison has the sign of each
  /// difference, which also tells on which side of an equality the sizes lie.
  std::vector<double> values;
};

/// In the order of lowering, calls and rounds of loops included.
struct SizeTrace {
  std::vector<TracedResult> results;

  /// `operands` is called only for a constant, so it never has to compute anything.
  void add(std::string name, Shape shape, const Value& result,
           const std::function<std::vector<Value>()>& operands);
};

}  // namespace tegula::importing
