#include "ethos/overtaking.h"

#include <algorithm>

#include "ethos/buffer.h"
#include "ethos/disassemble.h"

namespace tegula::ethos {
namespace {

bool any_shared(std::span<const Map> some, std::span<const Map> others) {
  return std::ranges::any_of(some, [&](const Map& a) {
    return std::ranges::any_of(
        others, [&](const Map& b) { return share_bytes(a, a.whole(), b, b.whole()); });
  });
}

bool conflict(const Accesses& a, const Accesses& b) {
  return any_shared(a.writes, b.reads) || any_shared(a.reads, b.writes) ||
         any_shared(a.writes, b.writes);
}

std::vector<const Map*> inputs_of(const Operation& op) {
  return op.reads_second() ? std::vector{&op.input, &op.second} : std::vector{&op.input};
}

// A block is written after it has read its own inputs, and may be before the next has read any.
Status check_in_place(const Operation& op) {
  for (const Map* input : inputs_of(op)) {
    if (!hulls_overlap(op.output, op.output.whole(), *input, input->whole())) continue;
    Marks written(op.output);
    for (int64_t i = 1; i < block_counts(op).elements(); ++i) {
      written.add(block_at(op, i - 1));
      if (written.touch(*input, inputs_for(op, *input, block_at(op, i))))
        return fail("its output overwrites an input that its block {} has still to read", i);
    }
  }
  return {};
}

void keep_last(std::deque<const Operation*>& running, int64_t most) {
  while (std::ssize(running) > most) running.pop_front();
}

}  // namespace

Accesses accesses_of(const Chip& chip, const Operation& op) {
  if (op.kind == Kind::kCopy) return {{as_map(op.from)}, {as_map(op.to)}};
  Accesses all{{},
               {op.output, as_map({kOnChip, {0, chip.usable_banks(op.has_table()) * kBankBytes}})}};
  for (const Map* input : inputs_of(op)) all.reads.push_back(*input);
  for (int64_t core = 0; core < std::min(chip.cores, op.output.size.c); ++core) {
    for (const Span& span : {op.weights[core], op.scales[core]}) all.reads.push_back(as_map(span));
  }
  const int64_t table = chip.table_address(op.table_slot);
  if (op.has_table()) all.reads.push_back(as_map({kOnChip, {table, table + op.table_bytes()}}));
  return all;
}

Status check_blocks(const Chip& chip, const Operation& before, const Operation& op) {
  if (op.block_dependency > 0 && before.has_table() && !op.has_table() && !chip.keeps_tables())
    return fail("with a block dependency of {}, it may overwrite the table of {}",
                op.block_dependency, describe(before));
  const int64_t depth = job_depth(op);
  const int64_t jobs_per_block = op.mixes_channels() ? divide_up(op.input.size.c, depth) : 1;
  const int64_t blocks_before = block_counts(before).elements();
  // With each job that starts, one more of those blocks has ended.
  for (int64_t job = 0;
       job < std::min(op.block_dependency, block_counts(op).elements() * jobs_per_block); ++job) {
    for (const Map* input : inputs_of(op)) {
      Box read = inputs_for(op, *input, block_at(op, job / jobs_per_block));
      if (op.mixes_channels())
        read.c = read.c.within({job % jobs_per_block * depth, (job % jobs_per_block + 1) * depth});
      for (int64_t back = 1; back <= std::min(op.block_dependency - job, blocks_before); ++back) {
        if (share_bytes(before.output, block_at(before, blocks_before - back), *input, read))
          return fail("with a block dependency of {}, it may read what {} has not written yet",
                      op.block_dependency, describe(before));
      }
    }
  }
  return {};
}

Status Pipeline::start(const Operation& op) {
  const bool is_copy = op.kind == Kind::kCopy;
  keep_last(kernels_, op.waits_for_kernels.value_or(kMostRunningKernels));
  keep_last(copies_, op.waits_for_copies.value_or(chip_.most_running_copies()));
  const Accesses own = accesses_of(chip_, op);
  for (const Operation* other : is_copy ? kernels_ : copies_) {
    if (conflict(own, accesses_of(chip_, *other)))
      return fail("it shares bytes with {}, and does not wait for it", describe(*other));
  }
  if (!is_copy) TG_TRY(check_in_place(op));
  if (!is_copy && !kernels_.empty()) TG_TRY(check_blocks(chip_, *kernels_.back(), op));
  (is_copy ? copies_ : kernels_).push_back(&op);
  keep_last(kernels_, kMostRunningKernels);
  keep_last(copies_, chip_.most_running_copies());
  return {};
}

}  // namespace tegula::ethos
