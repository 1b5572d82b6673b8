#pragma once

#include <chrono>

#include "base/fork.h"
#include "import/stages/stage.h"

namespace tegula::importing {

/// Of the graphs that one run calls between stages, such as the bodies of its loops.
inline constexpr int64_t kMostCallsInRun = 1'000'000;
inline constexpr int64_t kMostStagesCompiledInRun = 20'000;

/// The stages of one model that were used last. Safe from any thread.
class StageCache {
 public:
  static constexpr size_t kMostStages = 1024;
  static constexpr size_t kMostVariants = 32;  ///< Of those that start at one operator.

  using Variants = std::vector<std::shared_ptr<const Stage>>;

  /// The newest first. It may be null.
  std::shared_ptr<const Variants> at(const Site& site, size_t first) const;
  void add(const Site& site, size_t first, std::shared_ptr<const Stage> stage);
  void note_use(const Stage& stage) const { stage.last_use = ++uses_; }

 private:
  mutable ForkSafeMutex mutex_;
  std::map<Site, std::map<size_t, std::shared_ptr<const Variants>>> stages_;
  size_t count_ = 0;
  mutable std::atomic<uint64_t> uses_ = 0;
};

/// What compiles and runs stages. Each call may refuse.
class StageRunner {
 public:
  virtual std::shared_ptr<const void> compile(Graph graph) = 0;
  virtual std::vector<Bytes> run(const std::shared_ptr<const void>& program,
                                 std::span<const Bytes> inputs) = 0;
  virtual void count_alone(const Layer& layer, double milliseconds) = 0;
  /// Refuses once the run is to stop.
  virtual void check_going() = 0;

 protected:
  ~StageRunner() = default;
};

/// Takes one run through its blocks.
class Driver {
 public:
  /// `file_bytes` gives each stage its budget.
  Driver(StageCache& cache, StageRunner& runner, ConstantPool& constants, Freedom freedom,
         int64_t file_bytes)
      : cache_(cache),
        runner_(runner),
        constants_(constants),
        freedom_(freedom),
        file_bytes_(file_bytes) {}

  void run(Block& block);

 private:
  using Clock = std::chrono::steady_clock;

  std::shared_ptr<const Stage> stage_for(Block& block, size_t first, std::vector<Bytes>& inputs);
  std::shared_ptr<const Stage> new_stage(Block& block, size_t first);
  void run_alone(Block& block, size_t index);

  StageCache& cache_;
  StageRunner& runner_;
  ConstantPool& constants_;
  Freedom freedom_;
  int64_t file_bytes_;
  int64_t calls_ = 0, compiled_ = 0;
  Clock::duration in_calls_{};  // Of the blocks that have ended, those inside others aside.
};

}  // namespace tegula::importing
