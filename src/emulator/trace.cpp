#include "emulator/trace.h"

#include <algorithm>

namespace tegula::emulator {

bool append(std::vector<Slice>& slices, const Slice& slice, Time pause) {
  if (slices.empty() || slices.back().owner != slice.owner ||
      slice.begin - slices.back().end > pause) {
    slices.push_back(slice);
    return true;
  }
  slices.back().end = slice.end;
  slices.back().busy += slice.busy;
  slices.back().amount += slice.amount;
  return false;
}

Coarseness coarsen(Tracks& tracks, Time pause, size_t most) {
  for (;; pause = std::max<Time>(2 * pause, 1)) {
    size_t count = 0;
    bool has_pauses = false;
    for (auto& [track, slices] : tracks) {
      std::vector<Slice> joined;
      for (const Slice& slice : slices) {
        const bool goes_on = !joined.empty() && joined.back().owner == slice.owner;
        has_pauses = (append(joined, slice, pause) && goes_on) || has_pauses;
      }
      count += joined.size();
      slices = std::move(joined);
    }
    if (count <= most || !has_pauses) return {pause, count};
  }
}

}  // namespace tegula::emulator
