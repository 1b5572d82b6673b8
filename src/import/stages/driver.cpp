#include "import/stages/driver.h"

#include <algorithm>

#include "base/text.h"

namespace tegula::importing {
namespace {

using Variants = StageCache::Variants;

uint64_t last_use_of(const std::shared_ptr<const Stage>& stage) { return stage->last_use; }

std::shared_ptr<const Variants> without_oldest(Variants variants) {
  variants.erase(std::ranges::min_element(variants, {}, last_use_of));
  return std::make_shared<const Variants>(std::move(variants));
}

}  // namespace

std::shared_ptr<const Variants> StageCache::at(const Site& site, size_t first) const {
  const std::lock_guard lock(mutex_);
  const auto block = stages_.find(site);
  if (block == stages_.end()) return nullptr;
  const auto found = block->second.find(first);
  return found != block->second.end() ? found->second : nullptr;
}

void StageCache::add(const Site& site, size_t first, std::shared_ptr<const Stage> stage) {
  note_use(*stage);
  Variants variants = {std::move(stage)};
  std::shared_ptr<const Variants> former;  // Freed once the lock is.
  const std::lock_guard lock(mutex_);
  std::shared_ptr<const Variants>* crowded = &stages_[site][first];
  if (*crowded) variants.insert(variants.end(), (*crowded)->begin(), (*crowded)->end());
  const bool has_too_many = variants.size() > kMostVariants;
  *crowded = std::make_shared<const Variants>(std::move(variants));
  if (++count_ <= kMostStages && !has_too_many) return;
  uint64_t oldest = UINT64_MAX;
  for (auto block = stages_.begin(); block != stages_.end() && !has_too_many; ++block) {
    for (auto& [index, others] : block->second) {
      for (const std::shared_ptr<const Stage>& other : *others) {
        if (other->last_use < oldest)
          std::tie(oldest, crowded) = std::pair{last_use_of(other), &others};
      }
    }
  }
  former = std::exchange(*crowded, without_oldest(**crowded));
  --count_;
}

std::shared_ptr<const Stage> Driver::new_stage(Block& block, size_t first) {
  if (++compiled_ > kMostStagesCompiledInRun) {
    refuse("the run is past the limit of {} stages compiled for new sizes",
           with_commas(kMostStagesCompiledInRun));
  }
  const Budget budget(file_bytes_);
  Draft draft(block, first, freedom_, constants_);
  block.lower(draft);
  auto [stage, graph] = std::move(draft).finish();
  if (graph) stage->program = runner_.compile(std::move(*graph));
  cache_.add(block.site(), first, stage);
  return stage;
}

std::shared_ptr<const Stage> Driver::stage_for(Block& block, size_t first,
                                               std::vector<Bytes>& inputs) {
  if (const std::shared_ptr<const Variants> variants = cache_.at(block.site(), first)) {
    for (const std::shared_ptr<const Stage>& stage : *variants) {
      if (!stage->fits(block, inputs)) continue;
      cache_.note_use(*stage);
      return stage;
    }
  }
  std::shared_ptr<const Stage> stage = new_stage(block, first);
  if (!stage->fits(block, inputs)) refuse("a stage does not fit the tensors that it was made for");
  return stage;
}

void Driver::run_alone(Block& block, size_t index) {
  const Layer layer = block.layer(index);
  const Clock::time_point start = Clock::now();
  const Clock::duration before = in_calls_;
  concerning(describe(layer), [&] { block.run_alone(index); });
  runner_.count_alone(
      layer, std::chrono::duration<double, std::milli>(Clock::now() - start - (in_calls_ - before))
                 .count());
}

void Driver::run(Block& block) {
  if (++calls_ > kMostCallsInRun)
    refuse("the run is past the limit of {} rounds of loops and calls",
           with_commas(kMostCallsInRun));
  runner_.check_going();
  const Clock::time_point start = Clock::now();
  const Clock::duration before = in_calls_;
  std::vector<Bytes> values;
  for (size_t next = 0; next < block.size();) {
    const std::shared_ptr<const Stage> stage = stage_for(block, next, values);
    if (stage->end == next) {
      run_alone(block, next++);
      continue;
    }
    if (stage->program)
      std::ranges::move(runner_.run(stage->program, values), std::back_inserter(values));
    stage->leave_results(block, values);
    next = stage->end;
  }
  in_calls_ = before + (Clock::now() - start);
}

}  // namespace tegula::importing
