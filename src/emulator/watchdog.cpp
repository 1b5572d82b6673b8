#include "emulator/watchdog.h"

#include "emulator/fault.h"
#include "target/devices.h"

namespace tegula::emulator {
namespace {

constexpr int64_t kStepsWithoutProgress = 1 << 25;
constexpr int64_t kStepsOfAnyJob = 1 << 28;
// A million MACs for each byte of weights, program and activations.
constexpr int64_t kStepsPerDramByte = 1 << 12;
constexpr int64_t kMostSteps = int64_t{1} << 40;

}  // namespace

double Watchdog::steps_of(const isa::VectorOp& op) {
  static const Timing yardstick = built_in_target("npu1")->timing;
  return isa::vector_cycles(op, yardstick);
}

Watchdog::Watchdog(int64_t dram_bytes)
    : budget_(std::min(kStepsOfAnyJob + dram_bytes * kStepsPerDramByte, kMostSteps)),
      patience_(kStepsWithoutProgress),
      deadline_(patience_) {}

// The worst case is a pool with sums in half of the memory, at 32 bytes a pixel, and a window in
// the other half, which each pixel reads at 64 bytes a step.
void Watchdog::allow_for_core(int64_t memory_bytes) {
  patience_ += memory_bytes * memory_bytes / (2 * 32 * 2 * 64);
}

void Watchdog::give_up() const {
  if (spent_ > budget_) {
    throw Fault("runaway: the job is past the limit of {} steps for its size", budget_);
  }
  throw Fault("runaway: no transfer that the job waits for has moved for {} steps", patience_);
}

}  // namespace tegula::emulator
