#pragma once

#include "package/package.h"

namespace tegula {

/// A context's state. Shape groups whose states are alike share one history, so a stream may
/// change its chunk size.
class StateStore {
 public:
  static int64_t bytes_for(const Package& package);

  /// The package must outlive the store.
  explicit StateStore(const Package& package);

  /// Where that group's state lies for as long as the store lasts.
  uint8_t* memory(size_t group, size_t state) const {
    return values_[owners_[group]][state].data();
  }

  void reset();

  /// Refuses a group that cannot carry on from the runs so far.
  Status check_continues(size_t group) const;

  /// Takes the next values from the tensors of a run that has succeeded.
  void advance(size_t group, std::span<uint8_t* const> tensors);

  /// Carries on where a context of the same source, compiled for any shapes, has got to.
  Status copy_from(const StateStore& other);

 private:
  const Graph& graph(size_t group) const { return package_.groups[group].graph; }

  const Package& package_;
  std::vector<size_t> owners_;                    // By group: the first whose states are alike.
  std::vector<std::vector<ZeroedBytes>> values_;  // By owner.
  std::optional<size_t> advanced_;                // The owner that has run since the last reset.
};

}  // namespace tegula
