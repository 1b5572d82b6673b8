#include "plan/ways.h"

#include <algorithm>
#include <cmath>
#include <numeric>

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

WayTable::WayTable(const Steps& steps, int64_t alignment)
    : steps_(steps),
      alignment_(alignment),
      last_reads_(steps.buffer_bytes.size(), -1),
      alive_before_(steps.steps.size() + 2) {
  const int64_t count = std::ssize(steps.steps);
  std::vector<int64_t> written(last_reads_.size(), -1);
  for (int64_t i = 0; i < count; ++i) {
    for (const size_t buffer : steps.steps[i].writes) written[buffer] = last_reads_[buffer] = i;
    for (const Step::Read& read : steps.steps[i].reads) last_reads_[read.buffer] = i;
  }
  for (const size_t buffer : steps.kept) last_reads_[buffer] = count;
  for (size_t buffer = 0; buffer < written.size(); ++buffer) {
    alive_before_[written[buffer] + 1] += round_up(steps.buffer_bytes[buffer], alignment);
    alive_before_[last_reads_[buffer] + 1] -= round_up(steps.buffer_bytes[buffer], alignment);
  }
  std::partial_sum(alive_before_.begin(), alive_before_.end(), alive_before_.begin());
}

void WayTable::add(Interval steps, Step step, double extra_work) {
  int64_t saving = 0;
  for (const Step::Read& read : step.reads) {
    if (last_reads_[read.buffer] < steps.end) saving = std::max(saving, steps_.saving(step, read));
  }
  int64_t bytes = alive_before_[steps.begin] + step.scratch_bytes - saving;
  for (const size_t buffer : step.writes) bytes += steps_.buffer_bytes[buffer];
  ways_.push_back({steps, round_up(bytes, alignment_), extra_work});
  stand_ins_.push_back(std::move(step));
}

std::vector<Interval> WayTable::chains_from(int64_t first, int64_t longest,
                                            const std::function<bool(int64_t)>& may_join) const {
  std::vector<Interval> chains;
  int64_t inner_read = 0;  // Until then, something reads a result inside the chain.
  for (int64_t last = first;
       last < std::min(first + longest, std::ssize(steps_.steps)) && may_join(last); ++last) {
    if (inner_read <= last) chains.push_back({first, last + 1});
    const int64_t own_read = last_reads_[steps_.steps[last].writes[0]];
    if (own_read == last) break;
    inner_read = std::max(inner_read, own_read);
  }
  return chains;
}

Steps WayTable::steps_for(std::span<const size_t> chosen) const {
  Steps result{steps_.buffer_bytes, {}, steps_.kept};
  for (const size_t way : chosen) {
    result.steps.push_back(stand_ins_[way]);
    for (int64_t inner = ways_[way].steps.begin; inner + 1 < ways_[way].steps.end; ++inner)
      result.buffer_bytes[steps_.steps[inner].writes[0]] = 0;
  }
  return result;
}

}  // namespace tegula
