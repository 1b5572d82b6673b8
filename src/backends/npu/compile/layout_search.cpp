#include "backends/npu/compile/layout_search.h"

#include <algorithm>
#include <bit>
#include <set>

#include "emulator/timing_run.h"

namespace tegula::npu {
namespace {

// Estimates cannot rank schedules that are nearer than this, so the emulator does.
constexpr double kCloseCall = 1.15;
constexpr size_t kMostTimed = 8;

// Past these, timing takes too long, and the estimates decide.
constexpr double kMostTimedCycles = 3e7;
constexpr int64_t kMostTimedBytes = 64 << 20;

// Writing this many control instructions takes seconds, so the search then keeps what it has.
constexpr size_t kMostWritten = 1'000'000;

constexpr int64_t kLeastTileShare = 32 << 10;

class LayoutSearch {
 public:
  LayoutSearch(const Target& target, std::optional<LayoutChoice> before,
               const std::function<Result<Schedule>(LayoutChoice)>& write)
      : target_(target), before_(before), write_(write) {}

  Result<Schedule> run() && {
    for (int columns = most_columns(target_); columns >= 1;
         columns -= static_cast<int>(divide_up(columns, 4))) {
      if (!consider({columns})) break;
    }
    if (close_.empty()) return tl::unexpected(error_);
    for (const LayoutChoice choice : choices()) {
      for (const MemoryUse use : std::span(kMemoryUses).subspan(1)) consider({choice.columns, use});
    }
    if (before_) consider({before_->columns, before_->use});
    for (LayoutChoice choice : choices()) {
      do {
        choice.tile_bytes =
            static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(choice.tile_bytes - 1)));
      } while (choice.tile_bytes >= kLeastTileShare && consider(choice));
    }
    return std::move(fastest());
  }

 private:
  // Each with as much of a memory tile as could make a difference to it.
  std::vector<LayoutChoice> choices() const {
    std::vector<LayoutChoice> all;
    for (const Schedule& schedule : close_)
      all.push_back({schedule.choice.columns, schedule.choice.use,
                     std::min(target_.memory_tile_bytes, 2 * schedule.tile_bytes + 1)});
    return all;
  }

  // There and back again.
  double cost_of_change(const Schedule& schedule) const {
    if (!before_ || schedule.choice.has_set_up_of(*before_)) return 0;
    int64_t cycles = 0;
    for (const isa::Instruction& each :
         isa::set_up_of(schedule.writer->control.instructions, target_))
      cycles += 2 * isa::control_cycles(each, target_.timing);
    return static_cast<double>(cycles);
  }

  // Keeps its schedule if that is close to the best, and returns false if it is far slower or the
  // search is over.
  bool consider(LayoutChoice choice) {
    if (written_ > kMostWritten) return false;
    if (!tried_.insert(choice).second) return true;
    Result<Schedule> schedule = write_(choice);
    if (!schedule) {
      error_ = schedule.error();
      return true;
    }
    schedule->choice = choice;
    written_ += schedule->writer->control.instructions.size();
    const double cycles = schedule->cycles += cost_of_change(*schedule);
    // An equal estimate is of the same schedule.
    if (std::ranges::count(close_, cycles, &Schedule::cycles) > 0) return true;
    close_.insert(std::ranges::upper_bound(close_, cycles, {}, &Schedule::cycles),
                  std::move(*schedule));
    const double least = close_[0].cycles;
    const double limit = least * (least > kMostTimedCycles ? 1 : kCloseCall);
    while (close_.back().cycles > limit || close_.size() > kMostTimed) close_.pop_back();
    return cycles <= limit;
  }

  Schedule& fastest() {
    if (close_.size() == 1) return close_[0];
    std::vector<double> timed;
    for (const Schedule& schedule : close_) {
      const WaveWriter& writer = *schedule.writer;
      const ByteSpan scripts(reinterpret_cast<const uint8_t*>(writer.script_data.data()),
                             writer.script_data.size() * kWordBytes);
      const std::optional<double> cycles =
          emulator::time_program(target_, writer.control.instructions, scripts, kMostTimedBytes);
      if (!cycles) return close_[0];
      timed.push_back(*cycles + cost_of_change(schedule));
    }
    return close_[std::ranges::min_element(timed) - timed.begin()];
  }

  const Target& target_;
  const std::optional<LayoutChoice> before_;
  const std::function<Result<Schedule>(LayoutChoice)>& write_;
  std::set<LayoutChoice> tried_;
  size_t written_ = 0;
  std::vector<Schedule> close_;  // By their estimates.
  Error error_;
};

}  // namespace

Result<Schedule> best_schedule(const Target& target, std::optional<LayoutChoice> before,
                               const std::function<Result<Schedule>(LayoutChoice)>& write) {
  return LayoutSearch(target, before, write).run();
}

}  // namespace tegula::npu
