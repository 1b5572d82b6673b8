#pragma once

#include <map>
#include <memory>

#include "graph/graph.h"

namespace tegula::quantize {

/// How the values that a convolution multiplies by its weights vary together. All pairs would take
/// too much memory, so they are known within blocks: all the taps of a few neighbouring channels.
class Correlations {
 public:
  Correlations(const Graph& graph, const Node& convolution);

  /// From at most that many of the result's pixels.
  void add(std::span<const float> input, int64_t most_pixels);

  /// The positions in an output channel's weights, block after block.
  const std::vector<int64_t>& order() const { return order_; }
  int64_t block() const { return block_; }
  double mean(int64_t group, int64_t index) const;

  /// For the block that starts at that index of the order, of n weights: an n by n matrix. Row j
  /// has the share of weight j's rounding error that each later weight should take on.
  std::vector<float> feedback(int64_t group, int64_t first) const;

 private:
  Shape input_;
  Shape output_;
  Window window_;
  int64_t groups_;
  int64_t depth_;
  int64_t block_;
  std::vector<int64_t> order_;
  int64_t pixels_ = 0;
  // By group and index. Values are taken less the first pixel's, which keeps float32 precise.
  std::vector<float> pivots_;
  std::vector<double> sums_;
  std::vector<float> products_;  // With each value of its block.
};

/// By each convolution's result. Those with the same weights and shapes, as in the steps of an
/// unrolled loop, share one, so that their weights stay the same.
using AllCorrelations = std::map<TensorId, std::shared_ptr<Correlations>>;

}  // namespace tegula::quantize
