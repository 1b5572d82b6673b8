#include "plan/stripes.h"

#include <algorithm>
#include <optional>

namespace tegula {
namespace {

class StripeScheduler {
 public:
  StripeScheduler(const Chain& chain, int64_t height)
      : chain_(chain),
        height_(height),
        writers_(chain.maps.size()),
        readers_(chain.maps.size()),
        done_(chain.stages.size()) {
    for (size_t stage = 0; stage < chain.stages.size(); ++stage) {
      writers_[chain.stages[stage].writes] = stage;
      for (const Chain::Read& read : chain.stages[stage].reads)
        readers_[read.map].emplace_back(stage, read.window);
    }
    plan_.buffer_bytes.resize(chain.maps.size());
    plan_.leads.resize(chain.maps.size());
  }

  StripePlan build() && {
    const size_t last = chain_.stages.size() - 1;
    make_rows(last, chain_.maps[chain_.stages[last].writes].rows);
    place_rows();
    return std::move(plan_);
  }

 private:
  // The first row that some stage has still to read.
  int64_t first_needed(size_t map) const {
    int64_t first = chain_.maps[map].rows;
    for (const auto& [stage, window] : readers_[map]) {
      if (done_[stage] < chain_.maps[chain_.stages[stage].writes].rows)
        first = std::min(
            first, window.rows_for({done_[stage], done_[stage] + 1}, chain_.maps[map].rows).begin);
    }
    return first;
  }

  // Rows are made only when they are asked for, which keeps the fewest alive.
  void make_rows(size_t stage, int64_t end) {
    const size_t map = chain_.stages[stage].writes;
    const int64_t row_bytes = chain_.maps[map].row_bytes;
    while (done_[stage] < end) {
      const Interval rows{done_[stage], std::min(done_[stage] + height_, end)};
      for (const Chain::Read& read : chain_.stages[stage].reads) {
        if (writers_[read.map])
          make_rows(*writers_[read.map],
                    read.window.rows_for(rows, chain_.maps[read.map].rows).end);
      }
      first_kept_.push_back(std::min(first_needed(map), rows.begin));
      if (stage + 1 < chain_.stages.size()) {
        plan_.buffer_bytes[map] =
            std::max(plan_.buffer_bytes[map], (rows.end - first_kept_.back()) * row_bytes);
      } else {
        for (size_t input = 0; input < chain_.maps.size(); ++input) {
          if (writers_[input]) continue;
          plan_.leads[input] =
              std::max(plan_.leads[input],
                       rows.end * row_bytes - first_needed(input) * chain_.maps[input].row_bytes);
        }
      }
      plan_.turns.push_back({stage, rows});
      done_[stage] = rows.end;
    }
  }

  // Kernels take rows that lie together, so a full buffer slides down and does not wrap round.
  void place_rows() {
    std::vector<int64_t> first_rows(chain_.maps.size());
    const auto offset_of = [&](size_t map, int64_t row) {
      return (row - first_rows[map]) * chain_.maps[map].row_bytes;
    };
    for (size_t i = 0; i < plan_.turns.size(); ++i) {
      StripePlan::Turn& turn = plan_.turns[i];
      const Chain::Stage& stage = chain_.stages[turn.stage];
      const size_t map = stage.writes;
      if (plan_.buffer_bytes[map] > 0 && offset_of(map, turn.rows.end) > plan_.buffer_bytes[map]) {
        turn.moved = {offset_of(map, first_kept_[i]), offset_of(map, turn.rows.begin)};
        first_rows[map] = first_kept_[i];
      }
      turn.write_offset = offset_of(map, turn.rows.begin);
      for (const Chain::Read& read : stage.reads)
        turn.read_offsets.push_back(
            offset_of(read.map, read.window.rows_for(turn.rows, chain_.maps[read.map].rows).begin));
    }
  }

  const Chain& chain_;
  int64_t height_;
  std::vector<std::optional<size_t>> writers_;                      // By map.
  std::vector<std::vector<std::pair<size_t, RowWindow>>> readers_;  // By map.
  std::vector<int64_t> done_;        // By stage: the rows it has made.
  std::vector<int64_t> first_kept_;  // By turn, of the map that it writes.
  StripePlan plan_;
};

}  // namespace

Interval RowWindow::rows_for(Interval outputs, int64_t rows) const {
  return {std::max<int64_t>(outputs.begin * stride - before, 0),
          std::min((outputs.end - 1) * stride - before + span, rows)};
}

StripePlan plan_stripes(const Chain& chain, int64_t height) {
  return StripeScheduler(chain, height).build();
}

}  // namespace tegula
