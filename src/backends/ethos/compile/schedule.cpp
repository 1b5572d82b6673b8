#include "backends/ethos/compile/schedule.h"

#include "backends/ethos/compile/blocks.h"
#include "plan/ways.h"

namespace tegula::ethos {
namespace {

// Longer chains have line buffers that take more than they save.
constexpr int64_t kLongestChain = 12;
constexpr std::array<int64_t, 5> kHeights = {1, 2, 4, 8, 16};
// More weights are fetched in slices, each of which reads the whole input. So the output cannot
// overlap that.
constexpr int64_t kMostUnslicedBytes = 8192;
// What is alive together may fit and yet not pack, so lower peaks are tried, up to this many.
constexpr int kMostAttempts = 8;

RowWindow window_of(const Operation& op) { return {op.y.span(), op.y.stride, op.y.before}; }

bool is_read_by_rows(const Task& task, const View& view) {
  return view.tensor && (&view == &task.input || view.map.size.y > 1);
}

// Whether it goes down whole tensors, row by row.
bool goes_by_rows(const Stage& stage) {
  const Task& task = stage.tasks[0];
  return stage.tasks.size() == 1 && task.output.is_whole && task.output.map.size.y > 1 &&
         task.input.tensor &&
         std::ranges::all_of(inputs_of(task), [](const View* view) { return view->is_whole; });
}

// Blocks of so many rows are written while their inputs are still being read.
int64_t lead_for(const Task& task, const View& input, int64_t rows) {
  const Map& output = task.output.map;
  int64_t lead = 0;
  for (int64_t row = 0; row < output.size.y; ++row) {
    const int64_t first_read = window_of(task.op).rows_for({row, row + 1}, input.map.size.y).begin;
    lead = std::max(lead, std::min(row + rows, output.size.y) * output.strides.y -
                              first_read * input.map.strides.y);
  }
  return lead;
}

void add_read(Step& step, size_t buffer, std::optional<int64_t> lead) {
  const auto known = std::ranges::find(step.reads, buffer, &Step::Read::buffer);
  if (known == step.reads.end())
    step.reads.push_back({buffer, lead});
  else
    known->lead = known->lead && lead ? std::max(known->lead, lead) : std::nullopt;
}

class Scheduler {
 public:
  Scheduler(const Chip& chip, const Network& network)
      : network_(network), steps_{network.buffer_bytes} {
    for (const TensorId id : network.border.outputs) steps_.kept.push_back(network.buffers.at(id));
    for (const Stage& stage : network.stages) {
      const Task& task = stage.tasks[0];
      const BlockChooser& chooser = choosers_.emplace_back(chip, task);
      std::optional<int64_t>& rows = overlapping_rows_.emplace_back();
      if (goes_by_rows(stage) && chooser.estimated_bytes(task.op) <= kMostUnslicedBytes)
        rows = chooser.with_block(task.op, kScratchRegion).block.y;
      steps_.steps.push_back(whole_step(stage, rows));
    }
  }

  Schedule fastest() const {
    Schedule schedule{.steps = steps_, .plan = plan_steps(steps_, kAlignment)};
    for (int64_t i = 0; i < count(); ++i)
      schedule.entries.push_back({{i, i + 1}, std::nullopt, overlapping_rows_[i]});
    return schedule;
  }

  // The fastest that fits, or else the smallest.
  Schedule within(int64_t limit) {
    WayTable table(steps_, kAlignment);
    for (int64_t first = 0; first < count(); ++first) add_ways_from(first, table);
    const int64_t least = least_peak(table.ways(), count());
    for (int64_t peak = limit, attempt = 0; attempt < kMostAttempts && peak > least; ++attempt) {
      Schedule schedule = lay_out(table, peak);
      if (schedule.plan.bytes <= limit) return schedule;
      peak = std::min(std::ranges::max(schedule.plan.needs) - 1,
                      peak - (schedule.plan.bytes - limit) * (attempt + 1) / 4);
    }
    return lay_out(table, least);
  }

 private:
  struct Manner {
    int64_t height = 0;  // Of its stripes, if it has any.
    bool keeps_weights = false;
  };

  int64_t count() const { return std::ssize(network_.stages); }
  const Task& task_of(int64_t stage) const { return network_.stages[stage].tasks[0]; }

  Step whole_step(const Stage& stage, std::optional<int64_t> rows) const {
    Step step{{}, {network_.written_by(stage)}, stage.scratch_bytes};
    for (const Task& task : stage.tasks) {
      for (const View* view : inputs_of(task)) {
        if (view->tensor)
          add_read(step, network_.buffer_of(*view),
                   rows && is_read_by_rows(task, *view)
                       ? std::optional(lead_for(task, *view, *rows))
                       : std::nullopt);
      }
    }
    return step;
  }

  // A stage's operation with the block for such stripes, and the cycles of a stripe by its rows.
  struct Striping {
    Operation op;
    std::map<int64_t, int64_t> cycles;
  };

  Striping& striping(int64_t stage, Manner manner) {
    const auto [known, is_new] =
        stripings_.try_emplace({stage, manner.height, manner.keeps_weights});
    if (!is_new) return known->second;
    Operation& op = known->second.op = task_of(stage).op;
    const int64_t rows = std::min(manner.height, op.output.size.y);
    const int64_t first = (op.output.size.y - rows) / 2;
    const Operation usual =
        choosers_[stage].with_block(rows_of(op, {first, first + rows}),
                                    manner.keeps_weights ? kScratchRegion : kConstantRegion);
    op.block = usual.block;
    op.takes_taps_first = usual.takes_taps_first;
    return known->second;
  }

  int64_t cycles_of(int64_t stage, Manner manner, Interval rows) {
    Striping& own = striping(stage, manner);
    const auto [known, is_new] = own.cycles.try_emplace(rows.size());
    if (!is_new) return known->second;
    const Cost cost = choosers_[stage].cost(
        rows_of(own.op, rows), manner.keeps_weights ? kScratchRegion : kConstantRegion);
    return known->second = cost.busiest() + cost.filling;
  }

  // Nothing if two stages see other rows in one tensor.
  std::optional<Stripes> chain_of(Interval stages) const {
    Stripes stripes;
    bool agrees = true;
    const auto map_of = [&](const View& view) {
      const size_t index =
          std::ranges::find(stripes.buffers, network_.buffer_of(view)) - stripes.buffers.begin();
      if (index == stripes.buffers.size()) {
        stripes.buffers.push_back(network_.buffer_of(view));
        stripes.chain.maps.push_back({view.map.size.y, view.map.strides.y});
      }
      agrees = agrees && stripes.chain.maps[index].rows == view.map.size.y;
      return index;
    };
    for (int64_t i = stages.begin; i < stages.end; ++i) {
      Chain::Stage stage;
      for (const View* view : inputs_of(task_of(i))) {
        if (is_read_by_rows(task_of(i), *view))
          stage.reads.push_back({map_of(*view), window_of(task_of(i).op)});
        else if (view->tensor)
          agrees = agrees && std::ranges::count(stripes.buffers, network_.buffer_of(*view)) == 0;
      }
      stage.writes = map_of(task_of(i).output);
      stripes.chain.stages.push_back(std::move(stage));
    }
    return agrees ? std::optional(std::move(stripes)) : std::nullopt;
  }

  // Of a chain that has its plan.
  void complete(Stripes& stripes, Interval stages, Manner manner) {
    const auto take = [&](int64_t bytes) {
      return Interval{stripes.scratch_bytes, stripes.scratch_bytes += round_up(bytes, kAlignment)};
    };
    stripes = {std::move(stripes.chain), std::move(stripes.buffers), std::move(stripes.plan)};
    for (const int64_t bytes : stripes.plan.buffer_bytes)
      stripes.line_buffers.push_back(take(bytes).begin);
    for (int64_t i = stages.begin; i < stages.end; ++i) {
      const Operation& op = stripes.operations.emplace_back(striping(i, manner).op);
      stripes.weights.push_back(
          take(manner.keeps_weights ? choosers_[i].estimated_bytes(op) * 9 / 8 : 0));
      if (manner.keeps_weights) stripes.cycles += choosers_[i].fetching_cycles(op);
    }
    for (const StripePlan::Turn& turn : stripes.plan.turns)
      stripes.cycles +=
          cycles_of(stages.begin + static_cast<int64_t>(turn.stage), manner, turn.rows);
  }

  // A stripe is written while its inputs are still being read, so its own rows count too.
  Step step_of(const Stripes& stripes, Interval stages, int64_t height) const {
    Step step{{}, steps_.steps[stages.end - 1].writes, stripes.scratch_bytes};
    for (int64_t i = stages.begin; i < stages.end; ++i) {
      for (const View* view : inputs_of(task_of(i))) {
        if (!view->tensor) continue;
        const size_t buffer = network_.buffer_of(*view);
        const size_t map = std::ranges::find(stripes.buffers, buffer) - stripes.buffers.begin();
        if (!is_read_by_rows(task_of(i), *view))
          add_read(step, buffer, std::nullopt);
        else if (stripes.plan.buffer_bytes[map] == 0)
          add_read(step, buffer,
                   std::max(stripes.plan.leads[map],
                            i + 1 == stages.end ? lead_for(task_of(i), *view, height) : 0));
      }
    }
    return step;
  }

  void add_ways_from(int64_t first, WayTable& table) {
    table.add({first, first + 1}, steps_.steps[first], 0);
    manners_.emplace_back();
    for (const Interval stages : table.chains_from(
             first, kLongestChain, [&](int64_t i) { return goes_by_rows(network_.stages[i]); })) {
      std::optional<Stripes> stripes = chain_of(stages);
      if (!stripes) break;
      int64_t whole_cycles = 0;
      for (int64_t i = stages.begin; i < stages.end; ++i) {
        const Interval rows{0, task_of(i).op.output.size.y};
        whole_cycles += std::max(cycles_of(i, {rows.size(), true}, rows),
                                 choosers_[i].fetching_cycles(task_of(i).op));
      }
      for (const int64_t height : kHeights) {
        if (height >= task_of(first).op.output.size.y) break;
        stripes->plan = plan_stripes(stripes->chain, height);
        for (const Manner manner : {Manner{height, false}, Manner{height, true}}) {
          complete(*stripes, stages, manner);
          table.add(stages, step_of(*stripes, stages, height),
                    static_cast<double>(std::max<int64_t>(stripes->cycles - whole_cycles, 1)));
          manners_.push_back(manner);
        }
      }
    }
  }

  Schedule lay_out(const WayTable& table, int64_t peak) {
    const std::vector<size_t> chosen = cheapest_ways(table.ways(), count(), peak).value();
    Schedule schedule{.steps = table.steps_for(chosen)};
    schedule.plan = plan_steps(schedule.steps, kAlignment);
    for (const size_t way : chosen) {
      const Interval stages = table.ways()[way].steps;
      Schedule::Entry& entry = schedule.entries.emplace_back(
          Schedule::Entry{stages, std::nullopt, overlapping_rows_[stages.begin]});
      if (manners_[way].height == 0) continue;
      entry.stripes = chain_of(stages);
      entry.stripes->plan = plan_stripes(entry.stripes->chain, manners_[way].height);
      complete(*entry.stripes, stages, manners_[way]);
    }
    return schedule;
  }

  const Network& network_;
  Steps steps_;
  std::vector<BlockChooser> choosers_;  // By stage, for its first task.
  std::vector<std::optional<int64_t>> overlapping_rows_;
  std::map<std::tuple<int64_t, int64_t, bool>, Striping> stripings_;
  std::vector<Manner> manners_;  // By way.
};

}  // namespace

Result<Schedule> make_schedule(const Target& target, const Network& network) {
  Scheduler scheduler(*target.chip, network);
  Schedule fastest = scheduler.fastest();
  const int64_t limit = target.arena_limit.value_or(INT32_MAX);
  if (fastest.plan.bytes <= limit) return fastest;
  Schedule smallest = network.stages.empty() ? fastest : scheduler.within(limit);
  if (smallest.plan.bytes <= limit) return smallest;
  const Schedule& best = smallest.plan.bytes < fastest.plan.bytes ? smallest : fastest;
  const std::optional<size_t> peak = best.plan.peak_step;
  return fail(
      "the arena needs {} bytes, which is {} over the limit of {}; the peak is at {}; raise the "
      "limit, or give the model a smaller input",
      best.plan.bytes, best.plan.bytes - limit, limit,
      peak ? describe(network.graph.layers[network.stages[best.entries[*peak].stages.begin].layer])
           : "the inputs and outputs");
}

}  // namespace tegula::ethos
