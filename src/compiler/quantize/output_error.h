#pragma once

#include "compiler/quantize/statistics.h"
#include "graph/graph.h"

// How far a quantized model is from its float one.
namespace tegula::quantize {

/// Sums over the elements of one tensor, in every sample.
class Difference {
 public:
  void add(float got, float wanted);

  bool has_values() const { return squared_value_ > 0 || squared_error_ > 0; }

  // Each is the root mean square of the error, and infinite if either model gave NaN or only one of
  // them an infinity.

  /// Over that of the float model's values.
  double relative() const;
  /// Over their standard deviation, so that an offset which all values share hides nothing.
  double relative_to_spread() const;

 private:
  double count_ = 0;
  double sum_ = 0;
  double squared_value_ = 0;
  double squared_error_ = 0;
};

/// Tells where an output's error is measured, relative to the spread there. The output itself is
/// measured, except:
/// - for integers, or a choice such as a class or the best boxes, it is what they were made from,
///   since the order of a near tie would count as ruin;
/// - for a sigmoid that stays near 0, it is its input, since any error is large beside nothing;
/// - scores that are joined to other values, such as coordinates, are also judged alone.
class OutputJudge {
 public:
  OutputJudge(const Graph& graph, std::span<const Statistics> statistics);

  /// The output's error is the largest of these tensors'. One that the quantized model never holds
  /// is judged by its inputs.
  std::vector<TensorId> judged_for(TensorId output, const std::vector<bool>& is_held) const;

 private:
  bool is_sigmoid(TensorId id) const;

  const Graph& graph_;
  std::span<const Statistics> statistics_;
  // By tensor.
  std::vector<const Node*> origins_;  // What computed its values, before they were rearranged.
  std::vector<bool> is_chosen_;       // It follows from a choice, with no layer of weights since.
};

}  // namespace tegula::quantize
