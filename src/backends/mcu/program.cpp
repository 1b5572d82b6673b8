#include "backends/mcu/program.h"

#include <algorithm>
#include <set>

#include "backends/mcu/mcu.h"
#include "backends/mcu/savings.h"
#include "base/text.h"
#include "plan/two_regions.h"

namespace tegula::mcu {
namespace {

constexpr int64_t kLargestArena = INT32_MAX;
constexpr size_t kMostTensorsListed = 6;
// What is alive together may fit and yet not pack, so lower peaks are tried, up to this many.
constexpr int kMostAttempts = 8;
// `inspect` tries limits that are each this share of the plan before.
constexpr double kTradeStep = 0.6;

// A choice of ways, with everything placed.
struct Layout {
  std::vector<size_t> ways;
  Steps steps;  // One for each way.
  RegionPlan regions;

  int64_t bytes() const { return regions.slow.bytes; }
};

Program with_graph(const ShapeGroup& group, const PlanOptions& options) {
  Program program{group.graph};
  std::vector<bool> is_own(group.graph.nodes.size());
  for (const Partition& partition : group.partitions)
    std::fill_n(is_own.begin() + partition.nodes.begin, partition.nodes.size(),
                partition.backend->as_npu() == nullptr);
  if (!options.keeps_channels) program.kept_channels = remove_dead_channels(program.graph, is_own);
  return program;
}

class Planner {
 public:
  Planner(const ShapeGroup& group, const PlanOptions& options)
      : fast_ram_(options.fast_ram.value_or(0)),
        program_(with_graph(group, options)),
        tasks_(group, program_),
        savings_(std::in_place, program_.graph, tasks_, false),
        fastest_(lay_out(INT64_MAX)) {}

  Result<Program> build(int64_t limit) && {
    const Layout layout = within(limit - program_.state_bytes);
    program_.arena_bytes = program_.state_bytes + layout.bytes();
    if (program_.arena_bytes > limit)
      return fail(Cause::kOutOfMemory, "{}", explain(layout, limit));

    const RegionPlan& regions = layout.regions;
    const auto address = [&](bool is_fast, auto offsets, size_t i) {
      return Address{
          is_fast ? (regions.fast.*offsets)[i] : program_.state_bytes + (regions.slow.*offsets)[i],
          is_fast};
    };
    program_.addresses.resize(tasks_.buffers.size());
    for (size_t id = 0; id < tasks_.buffers.size(); ++id) {
      if (const std::optional<size_t> buffer = tasks_.buffers[id];
          buffer && layout.steps.buffer_bytes[*buffer] > 0)
        program_.addresses[id] =
            address(regions.is_fast_buffer[*buffer], &StepPlan::offsets, *buffer);
    }
    for (const size_t step : regions.slow.order) {
      program_.lean_nodes += savings_->is_lean(layout.ways[step]) ? 1 : 0;
      for (Action& action : savings_->actions_of(layout.ways[step])) {
        action.scratch = address(regions.is_fast_scratch[step], &StepPlan::scratch_offsets, step);
        program_.actions.push_back(std::move(action));
      }
    }
    program_.fast_bytes = regions.fast.bytes;
    program_.striped_layers = trade_of(layout).striped_layers;
    return std::move(program_);
  }

  std::vector<ArenaTrade> trades() {
    std::vector<ArenaTrade> all = {trade_of(fastest_)};
    const Layout smallest = within(0);
    for (int64_t bytes = fastest_.bytes(); bytes > smallest.bytes();) {
      const auto room = static_cast<int64_t>(kTradeStep * static_cast<double>(bytes));
      const Layout next = room > smallest.bytes() ? within(room) : smallest;
      bytes = std::max(next.bytes(), smallest.bytes());
      all.emplace_back(trade_of(next)).arena_bytes = program_.state_bytes + bytes;
    }
    return all;
  }

 private:
  int64_t step_count() const { return std::ssize(tasks_.steps.steps); }

  double work_of(Interval steps) const {
    double work = 0;
    for (int64_t i = steps.begin; i < steps.end; ++i)
      work += tasks_.nodes[i] != nullptr ? estimated_work(program_.graph, *tasks_.nodes[i]) : 0;
    return work;
  }

  // There must be ways within that peak. Where a way needs more than `roomy`, bytes count before
  // work.
  Layout lay_out(int64_t peak, int64_t roomy = INT64_MAX) const {
    std::vector<Way> ways(savings_->ways().begin(), savings_->ways().end());
    const double all_work = work_of({0, step_count()});
    for (Way& way : ways)
      way.extra_work += all_work * static_cast<double>(std::max<int64_t>(way.bytes - roomy, 0));
    Layout layout{cheapest_ways(ways, step_count(), peak).value()};
    layout.steps = savings_->steps_for(layout.ways);
    std::vector<double> work;
    for (const size_t way : layout.ways) work.push_back(work_of(ways[way].steps));
    layout.regions = plan_regions(layout.steps, work, fast_ram_, kAlignment);
    return layout;
  }

  // The fastest that fits the room, or else the smallest.
  Layout within(int64_t room) {
    if (fastest_.bytes() <= room) return fastest_;
    if (!std::exchange(has_savings_, true)) {
      savings_.emplace(program_.graph, tasks_, true);
      fastest_.ways = cheapest_ways(savings_->ways(), step_count(), INT64_MAX).value();
    }
    const int64_t least = least_peak(savings_->ways(), step_count());
    int64_t peak = room + fast_ram_;
    for (int attempt = 0; attempt < kMostAttempts && peak > least; ++attempt) {
      Layout layout = lay_out(peak);
      if (layout.bytes() <= room) return layout;
      int64_t highest = 0;
      for (const size_t way : layout.ways) highest = std::max(highest, savings_->ways()[way].bytes);
      peak = std::min(highest - 1, peak - (layout.bytes() - room) * (attempt + 1) / 4);
    }
    Layout smallest = lay_out(least);
    // Steps that come near the peak can keep it from packing.
    if (smallest.bytes() > std::max(room, least)) {
      Layout looser = lay_out(least, least - least / 4);
      if (looser.bytes() < smallest.bytes()) smallest = std::move(looser);
    }
    return smallest.bytes() < fastest_.bytes() ? smallest : fastest_;
  }

  ArenaTrade trade_of(const Layout& layout) const {
    double extra_work = 0;
    std::set<LayerId> striped;
    for (const size_t way : layout.ways) {
      const Way& own = savings_->ways()[way];
      extra_work += own.extra_work;
      for (int64_t i = own.steps.begin; i < own.steps.end && savings_->is_striped(way); ++i)
        striped.insert(tasks_.nodes[i]->layer);
    }
    return {program_.state_bytes + layout.bytes(),
            extra_work / std::max(work_of({0, step_count()}), 1.0), std::ssize(striped)};
  }

  std::string explain(const Layout& layout, int64_t limit) const {
    const StepPlan& plan = layout.regions.slow;
    const std::vector<int64_t>& sizes = layout.steps.buffer_bytes;
    std::vector<size_t> buffers = plan.peak_buffers;
    std::erase_if(buffers, [&](size_t buffer) {
      return sizes[buffer] == 0 || layout.regions.is_fast_buffer[buffer];
    });
    std::ranges::stable_sort(buffers, std::greater(), [&](size_t buffer) { return sizes[buffer]; });
    std::vector<std::string> alive;
    for (const size_t buffer : buffers) {
      if (alive.size() == kMostTensorsListed) {
        alive.push_back(fmt::format("{} more", buffers.size() - alive.size()));
        break;
      }
      alive.push_back(fmt::format("{} ({} bytes)",
                                  quoted_name(program_.graph.tensors[tasks_.tensors[buffer]].name),
                                  with_commas(sizes[buffer])));
    }
    std::optional<LayerId> layer;
    if (plan.peak_step) {
      const size_t way = layout.ways[*plan.peak_step];
      layer = tasks_.actions[savings_->ways()[way].steps.begin].layer;
      if (savings_->is_striped(way))
        alive.push_back(fmt::format("the line buffers of the layers from there on ({} bytes)",
                                    with_commas(savings_->step_of(way).scratch_bytes)));
    }
    if (program_.state_bytes > 0) {
      alive.push_back(fmt::format("the state ({} bytes)", with_commas(program_.state_bytes)));
    }
    return fmt::format(
        "the arena needs {} bytes, which is {} over the limit of {}; the peak is at {}, with {} "
        "alive; raise the limit, or give the model a smaller input",
        program_.arena_bytes, program_.arena_bytes - limit, limit,
        layer ? describe(program_.graph.layers[*layer]) : "the inputs and outputs",
        join(alive, ", "));
  }

  int64_t fast_ram_;
  Program program_;
  Tasks tasks_;
  // They take time to find, and most models fit without them.
  std::optional<Savings> savings_;
  bool has_savings_ = false;
  Layout fastest_;
};

Status check_nodes(const ShapeGroup& group) {
  const Graph& graph = group.graph;
  for (const Partition& partition : group.partitions) {
    if (partition.backend->as_npu() != nullptr) continue;
    for (int64_t i = partition.nodes.begin; i < partition.nodes.end; ++i) {
      TG_TRY(about(describe(graph.layers[graph.nodes[i].layer]), check(graph, graph.nodes[i])));
    }
  }
  return {};
}

}  // namespace

Address Program::address_of(const Argument& argument, Address scratch) const {
  const Address start =
      argument.place == Argument::Place::kScratch ? scratch : addresses[argument.tensor].value();
  return {start.offset + argument.offset, start.is_fast};
}

Result<Program> plan_program(const ShapeGroup& group, const PlanOptions& options) {
  TG_TRY(check_nodes(group));
  return Planner(group, options)
      .build(std::min(options.arena_limit.value_or(kLargestArena), kLargestArena));
}

std::vector<ArenaTrade> arena_trades(const ShapeGroup& group) {
  return check_nodes(group) ? Planner(group, {}).trades() : std::vector<ArenaTrade>();
}

}  // namespace tegula::mcu
