#pragma once

#include <deque>
#include <map>

#include "backends/npu/compile/array_layout.h"
#include "backends/npu/layer_map.h"

namespace tegula::npu {

struct Task {
  isa::ChannelId channel;
  std::vector<isa::Descriptor> chain;
  int64_t runs = 1;
  /// A gated task cannot touch memory until an ungated task of its group runs, so it may be queued
  /// before the waits for conflicting tasks.
  bool gated = false;
};

/// Turns groups of DMA tasks into control instructions. It allocates descriptors, keeps queues from
/// overflowing, and waits for an earlier task only where a later one depends on it. So the
/// sequencer prepares each group while the one before it runs.
class ControlWriter {
 public:
  explicit ControlWriter(const Target& target) : target_(target) {}

  void set_layer(LayerId layer) { layer_ = layer; }
  LayerId layer() const { return layer_; }
  void emit(isa::Instruction instruction) { emit(std::move(instruction), layer_); }

  /// A group must be able to finish without any task of a later group.
  Status submit(std::vector<Task> group);

  /// Emits waits for every task that is still pending.
  void wait_for_all();

  std::vector<isa::Instruction> instructions;
  LayerMap layers;

 private:
  struct Footprint {
    int64_t memory;  // A DRAM region's number, or -1 - column for a memory tile.
    Interval bytes;
  };

  struct Pending {
    int64_t group;
    LayerId layer;
    std::vector<int> descriptors;
    std::vector<Footprint> footprints;
  };

  struct Slot {
    std::optional<isa::ChannelId> channel;
    isa::Descriptor descriptor;
    int users = 0;
    int64_t last_group = -1;
  };

  void emit(isa::Instruction instruction, LayerId layer);
  std::vector<Footprint> footprints_of(const Task& task) const;
  Result<int> place(isa::ChannelId channel, const isa::Descriptor& descriptor);
  bool free_a_descriptor(isa::ChannelId channel);
  Status queue(const Task& task, Pending pending);
  void wait_for_conflicts(const std::vector<Task>& group, const std::vector<Pending>& prepared);
  void wait(isa::ChannelId channel, size_t tasks);

  const Target& target_;
  LayerId layer_ = kSetUpLayer;
  int64_t group_ = 0;
  int64_t settled_group_ = 0;  // Tasks of earlier groups have most likely finished.
  std::map<isa::ChannelId, std::deque<Pending>> pending_;
  std::map<Tile, std::vector<Slot>> slots_;
};

}  // namespace tegula::npu
