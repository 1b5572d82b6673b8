#include "backends/host_loop.h"

#include <cstring>

namespace tegula {

HostLoop::HostLoop(const Graph& graph, Interval nodes)
    : nodes_(nodes),
      begin_(graph.nodes[nodes.begin]),
      end_(graph.nodes[nodes.end - 1]),
      op_(std::get<LoopBegin>(begin_.op)) {
  for (const TensorId id : begin_.outputs) given_bytes_.push_back(graph.tensors[id].bytes());
  for (const TensorId id : end_.inputs) taken_bytes_.push_back(graph.tensors[id].bytes());
}

void HostLoop::begin_round(const Frame& frame, int64_t round,
                           std::span<const TensorId> carried) const {
  *frame.output<int64_t>(begin_) = round;
  for (int64_t i = 1; i < std::ssize(given_bytes_); ++i) {
    const uint8_t* const from = i <= op_.carried
                                    ? frame.tensors[carried[i - 1]]
                                    : frame.input<uint8_t>(begin_, i) + round * given_bytes_[i];
    std::memcpy(frame.output<uint8_t>(begin_, i), from, given_bytes_[i]);
  }
}

void HostLoop::start(const Frame& frame) const {
  begin_round(frame, 0, std::span(begin_.inputs).subspan(1));
}

// Next values pass through the loop's outputs, since one may be another's current value.
bool HostLoop::advance(const Frame& frame) const {
  const int64_t round = *frame.input<int64_t>(end_);
  if (round < 0 || round >= op_.rounds) return false;  // A damaged package skipped the beginning.
  for (int64_t i = 1; i < std::ssize(taken_bytes_); ++i) {
    std::memcpy(
        frame.output<uint8_t>(end_, i - 1) + (i <= op_.carried ? 0 : round * taken_bytes_[i]),
        frame.input<uint8_t>(end_, i), taken_bytes_[i]);
  }
  ++frame.draw;
  if (round + 1 == op_.rounds) return false;
  begin_round(frame, round + 1, end_.outputs);
  return true;
}

}  // namespace tegula
