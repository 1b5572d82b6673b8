#pragma once

#include <deque>

#include "emulator/memory.h"
#include "isa/control.h"

namespace tegula::emulator {

class Array;
class Circuit;
class Lock;
struct Bandwidth;

/// One DMA channel. It works through its queue of descriptor chains, acquiring and releasing each
/// descriptor's locks.
class Channel final : public Process {
 public:
  Channel(Array& array, isa::ChannelId id) : array_(array), id_(id) {}

  void push(const isa::Queue& queue, Owner owner);

  /// Returns false if there are too few tokens. The next token then wakes `waiter`.
  bool try_take_tokens(int count, Process& waiter);

  void wake() override;
  std::string name() const override { return isa::describe(id_); }

  // Used by the circuit that this channel sends to or receives from.

  void attach(Circuit& circuit) { circuit_ = &circuit; }
  bool is_ready() const { return state_ == State::kReady; }
  bool is_endless() const { return tasks_.front().endless; }
  Owner owner() const { return tasks_.front().owner; }
  int64_t bytes_left() const { return descriptor_.length * kWordBytes - done_; }
  double rate() const;

  /// The bandwidth that this channel shares with other transfers, or null, and how much of it each
  /// byte uses.
  Bandwidth* bandwidth() const { return bandwidth_; }
  double bandwidth_per_byte() const { return bandwidth_per_byte_; }

  void begin_segment(int64_t bytes);

  /// Moves the segment's bytes between memory and `stream`, and charges them to `owner`.
  void end_segment(std::span<uint8_t> stream, Owner owner, Time started);

  // For a deadlock report.

  const Circuit* circuit() const { return circuit_; }
  const Lock* awaited_lock() const {
    return state_ == State::kLocking ? lock_of(descriptor_.acquire) : nullptr;
  }
  std::string describe_state() const;

 private:
  enum class State { kIdle, kFetching, kLocking, kReady, kMoving };

  struct Task {
    std::vector<int> chain;
    bool endless = false;
    int64_t runs = 0;
    Owner owner = kNoOwner;
  };

  bool writes_memory() const { return id_.direction == isa::Direction::kS2mm; }
  Lock* lock_of(std::optional<isa::LockAction> action) const;
  void start_task(int64_t delay);
  void fetch_after(int number, int64_t delay);
  void fetch();
  void finish_descriptor();

  Array& array_;
  isa::ChannelId id_;
  Circuit* circuit_ = nullptr;
  std::deque<Task> tasks_;
  bool has_run_ = false;
  int64_t tokens_ = 0;
  Process* token_waiter_ = nullptr;

  State state_ = State::kIdle;
  int number_ = 0;
  isa::Descriptor descriptor_;
  Memory* memory_ = nullptr;
  int64_t base_ = 0;
  int64_t done_ = 0;
  Bandwidth* bandwidth_ = nullptr;
  double bandwidth_per_byte_ = 1;
  Access access_;
};

}  // namespace tegula::emulator
