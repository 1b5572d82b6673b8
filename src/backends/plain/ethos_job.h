#pragma once

#include "ethos/checks.h"
#include "graph/graph.h"

namespace tegula::plain {

/// One start of an Ethos-U, with the places of its tensors. Its stream has been checked.
class EthosJob {
 public:
  /// `tensors` are the inputs, and then as many outputs as the layout has shapes.
  static Result<EthosJob> load(ByteSpan payload, Bytes constants, EthosProgram layout,
                               std::span<const Tensor* const> tensors);
  static Result<EthosJob> load(const Graph& graph, const Node& node);

  const ethos::Stream& stream() const { return stream_; }
  const EthosProgram& layout() const { return layout_; }
  int64_t constant_bytes() const { return std::ssize(constants_); }
  /// Both scratches, and the tensors that lie outside them.
  int64_t memory_bytes() const { return memory_bytes_; }
  /// In that memory: each tensor, and each of the stream's regions after the constants.
  std::span<const Interval> places() const { return places_; }
  std::vector<Interval> written_regions() const;

  /// Emulates it in that much memory. `tensors` are in the order of `load`.
  Status run(std::span<uint8_t* const> tensors, uint8_t* memory,
             const std::function<Status()>& go_on) const;

 private:
  ethos::Stream stream_;
  Bytes constants_;
  EthosProgram layout_;
  std::vector<Interval> places_;  // In the memory.
  int64_t memory_bytes_ = 0;
};

}  // namespace tegula::plain
