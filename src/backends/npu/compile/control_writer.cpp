#include "backends/npu/compile/control_writer.h"

#include <algorithm>

#include "embedded/npu_registers.h"

namespace tegula::npu {

void ControlWriter::emit(isa::Instruction instruction, LayerId layer) {
  instructions.push_back(std::move(instruction));
  layers.emplace_back(layer);
}

std::vector<ControlWriter::Footprint> ControlWriter::footprints_of(const Task& task) const {
  std::vector<Footprint> footprints;
  for (const isa::Descriptor& descriptor : task.chain) {
    Footprint footprint{descriptor.region, {descriptor.address}};
    if (!target_.is_shim(task.channel.tile)) {
      const Location start = *locate_for_dma(target_, task.channel.tile, descriptor.address,
                                             target_.memory_tile_bytes);
      footprint = {-1 - start.tile.column, {start.offset}};
    } else if (isa::is_constant_region(descriptor.region)) {
      continue;
    }
    footprint.bytes.end = footprint.bytes.begin + descriptor.extent();
    footprints.push_back(footprint);
  }
  return footprints;
}

// Waits for the channel's oldest `tasks` tasks. The same instruction also takes the tokens of any
// later tasks that have most likely finished, which saves waits.
void ControlWriter::wait(isa::ChannelId channel, size_t tasks) {
  std::deque<Pending>& queue = pending_[channel];
  while (tasks < queue.size() && queue[tasks].group < settled_group_) ++tasks;
  emit(isa::Wait{channel, static_cast<int>(tasks)}, queue[tasks - 1].layer);
  for (; tasks > 0; --tasks, queue.pop_front()) {
    for (const int number : queue.front().descriptors) --slots_[channel.tile][number].users;
  }
}

bool ControlWriter::free_a_descriptor(isa::ChannelId channel) {
  std::optional<isa::ChannelId> oldest;
  int64_t oldest_group = group_;
  for (auto other = pending_.lower_bound({channel.tile});
       other != pending_.end() && other->first.tile == channel.tile; ++other) {
    const std::deque<Pending>& queue = other->second;
    if (!queue.empty() && queue.front().group < oldest_group &&
        target_.may_use_descriptor(channel.tile, channel.number, queue.front().descriptors[0])) {
      oldest = other->first;
      oldest_group = queue.front().group;
    }
  }
  if (oldest) wait(*oldest, 1);
  return oldest.has_value();
}

// Reuses an equal descriptor if the tile still holds one. That is safe because every task runs its
// descriptors through whole cycles of their iteration counters, which leaves the counters at 0.
Result<int> ControlWriter::place(isa::ChannelId channel, const isa::Descriptor& descriptor) {
  std::vector<Slot>& slots = slots_[channel.tile];
  slots.resize(target_.limits(channel.tile).descriptors);
  auto chosen = std::ranges::find_if(slots, [&](const Slot& slot) {
    return slot.channel == channel && slot.descriptor == descriptor;
  });
  while (chosen == slots.end()) {
    for (auto slot = slots.begin(); slot != slots.end(); ++slot) {
      const int number = static_cast<int>(slot - slots.begin());
      if (slot->users == 0 && target_.may_use_descriptor(channel.tile, channel.number, number) &&
          (chosen == slots.end() || slot->last_group < chosen->last_group)) {
        chosen = slot;
      }
    }
    if (chosen != slots.end()) {
      *chosen = {channel, descriptor};
      emit(
          isa::WriteDescriptor{channel.tile, static_cast<int>(chosen - slots.begin()), descriptor});
    } else if (!free_a_descriptor(channel)) {
      return fail("one wave needs more descriptors than {} has", describe(channel));
    }
  }
  ++chosen->users;
  chosen->last_group = group_;
  return static_cast<int>(chosen - slots.begin());
}

Status ControlWriter::queue(const Task& task, Pending pending) {
  std::deque<Pending>& queue = pending_[task.channel];
  if (std::ssize(queue) > target_.task_queue_depth) {
    if (queue.front().group == group_) {
      return fail("one wave needs more tasks than {} can queue", describe(task.channel));
    }
    wait(task.channel, 1);
  }
  emit(isa::Queue{task.channel, pending.descriptors.back(), task.runs});
  queue.push_back(std::move(pending));
  return {};
}

void ControlWriter::wait_for_conflicts(const std::vector<Task>& group,
                                       const std::vector<Pending>& prepared) {
  const auto conflicts = [&](isa::ChannelId channel, const Pending& earlier) {
    for (size_t i = 0; i < group.size(); ++i) {
      // A channel runs its own tasks in order, and two reads never conflict.
      const isa::ChannelId later = group[i].channel;
      if (later == channel || (later.direction == isa::Direction::kMm2s &&
                               channel.direction == isa::Direction::kMm2s)) {
        continue;
      }
      for (const Footprint& a : prepared[i].footprints) {
        for (const Footprint& b : earlier.footprints) {
          if (a.memory == b.memory && a.bytes.overlaps(b.bytes)) return true;
        }
      }
    }
    return false;
  };
  // Oldest first, so that as few waits as possible are left when the last task ends.
  std::multimap<std::pair<int64_t, bool>, std::pair<isa::ChannelId, size_t>> waits;
  for (const auto& [channel, queue] : pending_) {
    for (size_t tasks = queue.size(); tasks > 0; --tasks) {
      const Pending& earlier = queue[tasks - 1];
      if (earlier.group == group_ || !conflicts(channel, earlier)) continue;
      waits.insert({{earlier.group, channel.direction == isa::Direction::kS2mm}, {channel, tasks}});
      break;
    }
  }
  for (const auto& [order, awaited] : waits) {
    wait(awaited.first, awaited.second);
    settled_group_ = std::max(settled_group_, order.first);
  }
}

Status ControlWriter::submit(std::vector<Task> group) {
  ++group_;
  std::vector<Pending> prepared;
  for (Task& task : group) {
    Pending& pending = prepared.emplace_back(Pending{group_, layer_, {}, footprints_of(task)});
    for (auto descriptor = task.chain.rbegin(); descriptor != task.chain.rend(); ++descriptor) {
      if (!pending.descriptors.empty()) descriptor->next = pending.descriptors.back();
      TG_ASSIGN(const int number, place(task.channel, *descriptor));
      pending.descriptors.push_back(number);
    }
    if (task.gated) TG_TRY(queue(task, pending));
  }
  wait_for_conflicts(group, prepared);
  for (size_t i = 0; i < group.size(); ++i) {
    if (!group[i].gated) TG_TRY(queue(group[i], std::move(prepared[i])));
  }
  return {};
}

void ControlWriter::wait_for_all() {
  std::multimap<int64_t, isa::ChannelId> by_age;
  for (const auto& [channel, queue] : pending_) {
    if (!queue.empty()) by_age.emplace(queue.back().group, channel);
  }
  for (const auto& [group, channel] : by_age) wait(channel, pending_[channel].size());
}

}  // namespace tegula::npu
