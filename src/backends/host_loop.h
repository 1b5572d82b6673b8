#pragma once

#include "backends/executable.h"

namespace tegula {

/// The copies between the rounds of one loop. The round's number lies in the frame, as a tensor.
class HostLoop {
 public:
  /// The graph must outlive it.
  HostLoop(const Graph& graph, Interval nodes);

  Interval nodes() const { return nodes_; }

  /// In place of the `LoopBegin`.
  void start(const Frame& frame) const;
  /// In place of the `LoopEnd`. Gives whether another round is to run.
  bool advance(const Frame& frame) const;

 private:
  void begin_round(const Frame& frame, int64_t round, std::span<const TensorId> carried) const;

  Interval nodes_;
  const Node& begin_;
  const Node& end_;
  LoopBegin op_;
  std::vector<int64_t> given_bytes_,
      taken_bytes_;  // By output of the one end and input of the other.
};

}  // namespace tegula
