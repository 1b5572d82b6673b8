#pragma once

#include <algorithm>

#include "isa/vector.h"

namespace tegula::emulator {

/// Faults a job that would run for ever. It counts steps of the emulator's own work and not cycles,
/// since a target can put any amount of work in a cycle. A step is one core instruction, 64 bytes
/// of a transfer, or the vector work that `npu1` does in a cycle.
class Watchdog {
 public:
  static constexpr int64_t kStepsPerEvent = 4;
  static constexpr int64_t kBytesPerStep = 64;

  static double steps_of(const isa::VectorOp& op);

  /// For a job whose regions have that many bytes.
  explicit Watchdog(int64_t dram_bytes);

  /// Allows more steps without progress, since a core may process everything in its memory before
  /// any transfer has to move.
  void allow_for_core(int64_t memory_bytes);

  /// Call when the sequencer advances, or a transfer that the job waits for moves.
  void note_progress() { deadline_ = std::min(spent_ + patience_, budget_); }

  void spend(int64_t steps) {
    spent_ += steps;
    if (spent_ > deadline_) give_up();
  }

 private:
  [[noreturn]] void give_up() const;

  int64_t budget_;
  int64_t patience_;
  int64_t deadline_;
  int64_t spent_ = 0;
};

}  // namespace tegula::emulator
