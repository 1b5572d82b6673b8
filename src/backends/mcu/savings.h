#pragma once

#include "backends/mcu/chains.h"
#include "backends/mcu/tasks.h"
#include "plan/ways.h"

namespace tegula::mcu {

/// Every way to run a stretch of the tasks: a step as it is, a convolution with no scratch, and a
/// chain of nodes in stripes. The tasks and the graph must outlive it.
class Savings : public WayTable {
 public:
  /// Without `looks_for_savings` there is only each step as it is.
  Savings(const Graph& graph, const Tasks& tasks, bool looks_for_savings);

  // Each takes the index of a way.

  std::vector<Action> actions_of(size_t way) const;
  bool is_lean(size_t way) const { return details_[way].is_lean; }
  bool is_striped(size_t way) const { return details_[way].height > 0; }

 private:
  struct Details {
    bool is_lean = false;
    int64_t height = 0;  ///< Of its stripes.
  };

  void add_chains_from(int64_t first);
  StripedChain chain_of(Interval steps, int64_t height) const;

  const Graph& graph_;
  const Tasks& tasks_;
  std::vector<Details> details_;
};

}  // namespace tegula::mcu
