#pragma once

#include <map>

#include "runtime/memory_plan.h"

namespace tegula {

/// A context's state, by name. Shape groups that have the same states share one history, so a
/// stream may change its chunk size.
///
/// Each state has two buffers. A run reads one and writes the other, and they change places if it
/// succeeds. So nothing is copied, and a failed run leaves the state as it was.
class StateStore {
 public:
  static int64_t bytes_for(const Package& package);

  /// The package must outlive the store.
  explicit StateStore(const Package& package);

  void reset();

  /// Refuses a group that cannot carry on from the runs so far.
  Status check_continues(size_t group) const;

  /// Points the group's tensors at the buffers, before a run.
  void bind(size_t group, const MemoryPlan& plan, std::span<uint8_t*> tensors) const;

  /// After a run that has succeeded.
  void advance(size_t group, std::span<uint8_t* const> tensors);

  /// Carries on where a context of the same source, compiled for any shapes, has got to.
  Status copy_from(const StateStore& other);

 private:
  // What must be equal for two groups to have the same state.
  using Identity = std::tuple<std::string, DType, Shape, float, int32_t>;
  struct Buffers {
    Bytes initial;
    ZeroedBytes current, next;
  };
  using Entry = std::map<Identity, Buffers>::value_type;

  static Identity identity_of(const Graph& graph, const State& state);

  const Package& package_;
  std::map<Identity, Buffers> states_;
  std::vector<std::vector<Entry*>> by_group_;  // In the order of each graph's states.
  std::vector<size_t> histories_;              // By group: the first that has the same states.
  std::optional<size_t> advanced_;             // The history that has run since the last reset.
};

}  // namespace tegula
