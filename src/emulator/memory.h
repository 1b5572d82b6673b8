#pragma once

#include <span>

#include "base/arithmetic.h"
#include "emulator/events.h"

namespace tegula::emulator {

/// The index of the control instruction that work is charged to.
using Owner = int32_t;
inline constexpr Owner kNoOwner = -1;

/// The bytes that one segment or one vector operand touches while it is in progress.
struct Access {
  const Process* by = nullptr;
  bool writes = false;
  std::vector<Interval> runs;  ///< In the order in which they move.
};

/// A block of DRAM or one tile's memory. It starts filled with a poison pattern, and faults on a
/// race.
class Memory {
 public:
  Memory(std::string name, int64_t bytes);

  const std::string& name() const { return name_; }
  int64_t size() const { return std::ssize(bytes_); }
  uint8_t* at(int64_t offset) { return bytes_.data() + offset; }

  /// The access must not change or move until `end`. One process never races with itself.
  void begin(const Access& access);
  void end(const Access& access);
  void abandon_accesses() { open_.clear(); }

  /// From now on, remembers whose transfer last wrote each place.
  void track_owners();
  void set_owner(Interval bytes, Owner owner);
  Owner owner_at(int64_t offset) const;

 private:
  struct Open {
    const Access* access;
    Interval bounds;
  };

  std::string name_;
  std::vector<uint8_t> bytes_;
  std::vector<Open> open_;
  std::vector<Owner> owners_;
};

}  // namespace tegula::emulator
