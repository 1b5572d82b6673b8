#pragma once

#include <optional>

#include "emulator/channel.h"

namespace tegula::emulator {

/// Bytes per cycle that the transfers in flight share fairly: DRAM's, or a memory tile's.
struct Bandwidth {
  struct User {
    Circuit* circuit;
    double per_byte;
    double rate;  ///< The highest rate that this bandwidth allows the circuit.
  };

  double capacity = 0;
  std::vector<User> users;
};

/// One source channel and all the channels that the switches lead it to. It moves a segment at a
/// time: the fewest bytes that any end has left, and only while every end holds its lock.
class Circuit final : public Process {
 public:
  Circuit(Array& array, Channel& source);

  void clear_sinks();
  void add_sink(Channel& sink, Time latency);
  /// A branch that no DMA reads, which stalls the whole circuit.
  void add_loose_end(SwitchPort port) { loose_end_ = port; }

  void try_start();
  void wake() override;
  std::string name() const override { return "the stream from " + ends_.front()->name(); }

  std::span<Channel* const> ends() const { return ends_; }
  std::string describe_blockers() const;

 private:
  enum class State { kStalled, kFillingPipeline, kFlowing };

  void start_flowing();
  void finish_segment();
  void update_rate();
  static void share_out(Bandwidth& bandwidth);

  Array& array_;
  std::vector<Channel*> ends_;  // The source first.
  std::optional<SwitchPort> loose_end_;
  Time latency_ = 0;
  std::optional<Time> last_moved_;

  State state_ = State::kStalled;
  std::vector<Channel*> moving_;
  std::vector<Bandwidth*> shared_;
  std::vector<uint8_t> segment_;
  double top_rate_ = 0;
  double rate_ = 0;
  double bytes_left_ = 0;
  Time rate_since_ = 0;
  Time started_ = 0;
};

}  // namespace tegula::emulator
