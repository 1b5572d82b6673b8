#pragma once

#include "graph/graph.h"

// A graph has every quantized activation as a table. These help to tell which one it was.
namespace tegula::exporting {

/// A table's results, in the order of the values that they are for.
struct Steps {
  /// `table` is in that order, and `input` is the type of those values.
  Steps(DType input, const Tensor& table);

  int32_t first = 0;  ///< The least value of the input.
  std::vector<int32_t> results;
  int32_t low = 0;  ///< The least result.
  int32_t high = 0;
};

/// A `Lookup`'s table, with its entry for the least value of `input` first. Doing this twice gives
/// the table back.
Tensor in_order_of_values(const Tensor& input, Tensor table);

/// Whether entry `i` of a table in that order is `gain * (first + i)`, as for a cast.
bool is_proportional(const Tensor& table, int32_t first, float gain = 1);

/// The largest difference between two lists of results, and how many differ.
std::pair<int64_t, int64_t> distance_between(std::span<const int32_t> a,
                                             std::span<const int32_t> b);

/// `slope * x + offset`, in stored values.
struct Line {
  double slope = 0;
  double offset = 0;
};
/// The line that stays nearest to the results, if it never misses one by a whole step.
std::optional<Line> line_through(const Steps& steps);

/// A function of real numbers that formats have an operator for, or a few.
struct Function {
  Unary::Kind kind = Unary::Kind::kIdentity;
  std::optional<float> leak;  ///< For a leaky ReLU.
  std::optional<Line> line;
};

/// Those that the table may stand for, the simplest first. Each is meant to be held between the
/// table's least and largest results.
std::vector<Function> candidates_for(const Steps& steps, const Tensor& input, const Tensor& output);

/// What the function gives if it is computed in float and rounded once.
std::vector<int32_t> rounded_results(const Function& function, const Steps& steps,
                                     const Tensor& input, const Tensor& output, int32_t stride = 1);

/// The one that gives these results, but for a step here and there.
std::optional<Function> function_behind(const Steps& steps, const Tensor& input,
                                        const Tensor& output);

}  // namespace tegula::exporting
