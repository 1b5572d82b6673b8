#include "plan/ways.h"

#include <algorithm>
#include <cmath>

namespace tegula {

std::optional<std::vector<size_t>> cheapest_ways(std::span<const Way> ways, int64_t steps,
                                                 int64_t most_bytes) {
  // By the count of steps that are done.
  std::vector<double> work(steps + 1, INFINITY);
  std::vector<size_t> last_way(steps + 1);
  work[0] = 0;
  for (size_t i = 0; i < ways.size(); ++i) {
    const Way& way = ways[i];
    if (way.bytes > most_bytes || work[way.steps.begin] + way.extra_work >= work[way.steps.end])
      continue;
    work[way.steps.end] = work[way.steps.begin] + way.extra_work;
    last_way[way.steps.end] = i;
  }
  if (std::isinf(work.back())) return std::nullopt;
  std::vector<size_t> chosen;
  for (int64_t done = steps; done > 0; done = ways[chosen.back()].steps.begin)
    chosen.push_back(last_way[done]);
  std::ranges::reverse(chosen);
  return chosen;
}

int64_t least_peak(std::span<const Way> ways, int64_t steps) {
  std::vector<int64_t> peaks(steps + 1, INT64_MAX);
  peaks[0] = 0;
  for (const Way& way : ways)
    peaks[way.steps.end] =
        std::min(peaks[way.steps.end], std::max(peaks[way.steps.begin], way.bytes));
  return peaks.back();
}

}  // namespace tegula
