#pragma once

#include <deque>

#include "base/result.h"
#include "ethos/operation.h"

namespace tegula::ethos {

/// What an operation reads and writes, tables and the on-chip buffer included.
struct Accesses {
  std::vector<Map> reads, writes;
};
Accesses accesses_of(const Chip& chip, const Operation& op);

/// Refuses a block dependency that lets a kernel overtake the one before.
Status check_blocks(const Chip& chip, const Operation& before, const Operation& op);

/// A chip runs copies beside kernels, and starts a kernel before the last has ended. This follows
/// what may be running, and refuses an operation that could overtake one whose bytes it shares.
class Pipeline {
 public:
  explicit Pipeline(const Chip& chip) : chip_(chip) {}

  /// Its addresses must lie in their regions, and it must outlive the pipeline.
  Status start(const Operation& op);

 private:
  const Chip& chip_;
  std::deque<const Operation*> kernels_, copies_;
};

}  // namespace tegula::ethos
