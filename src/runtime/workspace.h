#pragma once

#include "backends/workers.h"
#include "runtime/device.h"

namespace tegula {

/// The threads and the arena of a context. Contexts that take turns may share one.
class Workspace {
 public:
  explicit Workspace(int threads) : workers_(threads) {}

  const Workers& workers() const { return workers_; }
  /// It moves when it grows, and nothing in it lasts from one run to the next.
  uint8_t* arena() const { return arena_.data(); }
  void reserve(int64_t bytes);

  uint64_t draw = 0;  ///< As in `Frame`.

 private:
  Workers workers_;
  ZeroedBytes arena_;
  HostCharge charge_;
};

/// Makes room for so many bytes, and keeps none of the old ones. It grows by half at least, so that
/// sizes which creep up cost few new pages.
void grow(ZeroedBytes& memory, int64_t bytes, HostCharge& charge);

}  // namespace tegula
