#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

// A computation as the planner sees it: buffers, and the steps that read and write them.
namespace tegula {

struct Step {
  struct Read {
    size_t buffer = 0;
    /// If nothing reads the buffer later, the step's only output may overlap it by starting at
    /// least this many bytes below it.
    std::optional<int64_t> lead;
  };
  std::vector<Read> reads;  ///< No buffer appears twice.
  std::vector<size_t> writes;
  int64_t scratch_bytes = 0;
};

/// At most one step writes each buffer. A buffer that no step writes holds its value from the
/// start.
struct Steps {
  std::vector<int64_t> buffer_bytes;
  std::vector<Step> steps;   ///< In an order in which they can run.
  std::vector<size_t> kept;  ///< The buffers that must last to the end.

  /// The bytes saved by overlapping the step's output with the buffer that it reads.
  int64_t saving(const Step& step, const Step::Read& read) const {
    if (!read.lead || step.writes.size() != 1) return 0;
    return std::clamp<int64_t>(buffer_bytes[step.writes[0]] - *read.lead, 0,
                               buffer_bytes[read.buffer]);
  }
};

}  // namespace tegula
