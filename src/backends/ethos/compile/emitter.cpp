#include "backends/ethos/compile/emitter.h"

#include <set>

#include "backends/ethos/compile/blocks.h"
#include "backends/ethos/compile/weights.h"
#include "base/text.h"
#include "ethos/stream_writer.h"
#include "split/mem_format.h"

namespace tegula::ethos {
namespace {

// With no limit, the arena may grow by so much for weights that are fetched ahead.
constexpr int64_t kRoomForWeights = 32 << 10;
// A slice of weights should take its copy several times the latency of its memory.
constexpr int64_t kLatenciesPerSlice = 8;
constexpr int64_t kTableSlots = kTableBanks * kBankBytes / kTableSlotBytes;

Interval largest_gap(std::vector<Interval> taken, int64_t room) {
  taken.push_back({room, room});
  std::ranges::sort(taken, {}, &Interval::begin);
  Interval best;
  int64_t end = 0;
  for (const Interval own : taken) {
    if (own.begin - end > best.size()) best = {end, own.begin};
    end = std::max(end, own.end);
  }
  return best;
}

// Those rows of a map that keeps only its last few, in a ring.
Map in_line_buffer(Map map, int64_t first_row, int64_t start, int64_t capacity) {
  const int64_t slot = first_row % capacity;
  map.bases = {start + slot * map.strides.y};
  map.height0 = map.height1 = std::min(map.size.y, capacity - slot);
  if (map.height0 < map.size.y) map.bases[2] = start;
  return map;
}

class Emitter {
 public:
  Emitter(const Target& target, const Network& network, const Schedule& schedule)
      : chip_(*target.chip),
        system_(system_of(chip_)),
        network_(network),
        schedule_(schedule),
        arena_bytes_(schedule.plan.bytes),
        room_(round_down(target.arena_limit.value_or(schedule.plan.bytes + kRoomForWeights),
                         kAlignment)) {}

  Program build() && {
    const Steps& steps = schedule_.steps;
    std::vector<size_t> last_steps(steps.buffer_bytes.size(),
                                   schedule_.plan.order.empty() ? 0 : schedule_.plan.order[0]);
    for (const size_t step : schedule_.plan.order) {
      for (const size_t buffer : steps.steps[step].writes) last_steps[buffer] = step;
      for (const Step::Read& read : steps.steps[step].reads) last_steps[read.buffer] = step;
    }
    for (const size_t buffer : steps.kept) last_steps[buffer] = SIZE_MAX;
    std::set<size_t> alive;
    for (const TensorId id : network_.border.inputs) alive.insert(network_.buffers.at(id));
    for (const size_t step : schedule_.plan.order) {
      alive.insert(steps.steps[step].writes.begin(), steps.steps[step].writes.end());
      scratch_ = schedule_.plan.scratch_offsets[step];
      taken_ = {span_at(scratch_, steps.steps[step].scratch_bytes)};
      for (const size_t buffer : alive)
        taken_.push_back(span_at(schedule_.plan.offsets[buffer], steps.buffer_bytes[buffer]));
      add_entry(schedule_.entries[step]);
      std::erase_if(alive, [&](size_t buffer) { return last_steps[buffer] == step; });
    }
    std::vector places = {arena_bytes_};
    for (const auto* side : {&network_.border.inputs, &network_.border.outputs}) {
      for (const TensorId id : *side)
        places.push_back(schedule_.plan.offsets[network_.buffers.at(id)]);
    }
    constants_.resize(std::max(round_up(std::ssize(constants_), kAlignment), kAlignment));
    return {Bytes(write_stream(chip_, std::move(operations_))), Bytes(std::move(constants_)),
            Bytes(std::move(places)), Bytes(std::move(layers_))};
  }

 private:
  // Where some channels' scales and weights lie.
  struct Stored {
    PackedFilters packed;
    Span place;
  };

  static Interval span_at(int64_t offset, int64_t bytes) {
    return bytes > 0 ? Interval{offset, offset + round_up(bytes, kAlignment)} : Interval();
  }

  // Equal bytes are stored once.
  Span constant(ByteSpan bytes) {
    const auto [known, is_new] = constant_offsets_.try_emplace(std::string(as_text(bytes)));
    if (is_new) known->second = aot::append_aligned(constants_, bytes, kAlignment);
    return {kConstantRegion, {known->second, known->second + std::ssize(bytes)}};
  }

  void place(Map& map, const View& view) {
    const bool is_constant = !view.constant.empty();
    map.region = is_constant ? kConstantRegion : kScratchRegion;
    map.bases[0] += is_constant   ? constant(view.constant.span()).bytes.begin
                    : view.tensor ? schedule_.plan.offsets[network_.buffer_of(view)]
                                  : scratch_;
  }

  Operation placed(Operation op, const Task& task) {
    place(op.input, task.input);
    if (task.second) place(op.second, *task.second);
    place(op.output, task.output);
    return op;
  }

  void add_copy(Span from, int region, int64_t to) {
    operations_.push_back({.from = from, .to = {region, {to, to + from.bytes.size()}}});
    layers_.push_back(layer_);
  }

  void load_table(Operation& op, const Bytes& table) {
    if (table.empty()) {
      if (!chip_.keeps_tables()) tables_ = {};
      return;
    }
    const Span source = constant(table.span());
    const int64_t slots = std::ssize(table) / kTableSlotBytes;
    const auto is_held = [&](int64_t slot) {
      return std::ranges::all_of(std::span(tables_).subspan(slot, slots),
                                 [&](Interval own) { return own == source.bytes; });
    };
    for (op.table_slot = 0; op.table_slot < kTableSlots; op.table_slot += slots) {
      if (is_held(op.table_slot)) return;
    }
    op.table_slot = round_up(next_slot_, slots) % kTableSlots;
    next_slot_ = op.table_slot + slots;
    std::ranges::fill(std::span(tables_).subspan(op.table_slot, slots), source.bytes);
    add_copy(source, kOnChip, chip_.table_address(op.table_slot));
  }

  const Stored& stored(const Operation& op, const Filters& filters, int64_t first) {
    const auto [known, is_new] =
        stored_.try_emplace({&filters, first, op.output.size.c, op.block.c, op.takes_taps_first});
    if (is_new) {
      known->second.packed = pack_filters(chip_, op, filters, first);
      known->second.place = constant(std::exchange(known->second.packed.bytes, {}));
    }
    return known->second;
  }

  // Into the start of that room, if they fit.
  Span fetched(const Stored& own, Interval room) {
    const Interval to{room.begin, room.begin + own.place.bytes.size()};
    if (to.end > room.end) return own.place;
    add_copy(own.place, kScratchRegion, to.begin);
    arena_bytes_ = std::max(arena_bytes_, to.end);
    return {kScratchRegion, to};
  }

  void add_kernel(Operation op, const Task& task, const Stored* filters = nullptr, Span at = {}) {
    for (int64_t core = 0; core < chip_.cores && filters != nullptr; ++core) {
      const auto moved = [&](Interval own) {
        return Span{at.region, {at.bytes.begin + own.begin, at.bytes.begin + own.end}};
      };
      op.scales[core] = moved(filters->packed.scales[core]);
      op.weights[core] = moved(filters->packed.weights[core]);
    }
    load_table(op, task.table);
    const Cost cost = cost_of(chip_, system_, op);
    idle_cycles_ = cost.busiest() - cost.slow_cycles;
    taken_before_ = taken_;
    if (at.region == kScratchRegion) taken_before_.push_back(at.bytes);
    operations_.push_back(op);
    layers_.push_back(layer_);
  }

  // Room that a copy can fill while the last kernel runs.
  Interval room_ahead() const {
    std::vector<Interval> all = taken_;
    all.insert(all.end(), taken_before_.begin(), taken_before_.end());
    return largest_gap(std::move(all), room_);
  }

  // The channels of each slice of weights, or nothing if reading them from flash is as fast.
  std::vector<Interval> slices_for(const BlockChooser& chooser, const Operation& op,
                                   const Operation& direct, bool may_slice) const {
    const int64_t channels = op.output.size.c;
    const int64_t unit = may_slice ? round_up(op.block.c, kBrick) : channels;
    const auto bytes_of = [&](int64_t count) {
      return chooser.estimated_bytes(channels_of(op, {0, std::min(count, channels)}));
    };
    const auto units_in = [&](double bytes) {
      return static_cast<int64_t>(bytes) / bytes_of(unit);
    };
    const int64_t room = largest_gap(taken_, room_).size();
    if (bytes_of(unit) * (unit < channels ? 2 : 1) > room) return {};
    const double rate = system_.slow_bytes_per_cycle;
    const auto ahead = static_cast<double>(
        std::min(room_ahead().size(), std::max(room / 2, bytes_of(channels) <= room ? room : 0)));
    const int64_t first =
        std::max<int64_t>(
            units_in(std::min(static_cast<double>(idle_cycles_) * rate, ahead * 0.95)), 1) *
        unit;
    const int64_t later =
        std::max<int64_t>(
            units_in(std::min(static_cast<double>(kLatenciesPerSlice * system_.slow_latency) * rate,
                              static_cast<double>(room) * 0.45)),
            1) *
        unit;
    std::vector<Interval> slices = {{0, std::min(first, channels)}};
    while (slices.back().end < channels)
      slices.push_back({slices.back().end, std::min(slices.back().end + later, channels)});

    const auto share = [&](int64_t whole, Interval slice) {
      return whole * slice.size() / channels;
    };
    const int64_t fetching = chooser.fetching_cycles(op);
    const int64_t working = chooser.cost(op, kScratchRegion).busiest();
    const int64_t first_fetch = share(fetching, slices[0]) + system_.slow_latency;
    const int64_t waiting =
        first_fetch -
        (bytes_of(first) <= room_ahead().size() ? std::min(first_fetch, idle_cycles_) : 0);
    const int64_t rest = fetching - share(fetching, slices[0]) +
                         (std::ssize(slices) - 1) * system_.slow_latency +
                         share(working, slices.back());
    return waiting + std::max(working, rest) < chooser.cost(direct, kConstantRegion).busiest()
               ? slices
               : std::vector<Interval>();
  }

  void add_task(const Task& task, std::optional<int64_t> overlapping_rows) {
    const BlockChooser chooser(chip_, task);
    const Operation whole = placed(task.op, task);
    BlockLimits limits{overlapping_rows.value_or(kLargestBlock.y)};
    const Operation direct = chooser.with_block(whole, kConstantRegion, limits);
    if (!task.filters) return add_kernel(direct, task);
    const bool may_slice =
        !hulls_overlap(whole.input, whole.input.whole(), whole.output, whole.output.whole());
    // A slice has whole blocks, and two must fit.
    const int64_t room = largest_gap(taken_, room_).size();
    if (may_slice)
      limits.channels = std::clamp(
          round_down(whole.output.size.c * room * 9 / 20 / chooser.estimated_bytes(whole), kBrick),
          kBrick, kLargestBlock.c);
    const Operation staged = chooser.with_block(whole, kScratchRegion, limits);
    const std::vector<Interval> slices = slices_for(chooser, staged, direct, may_slice);
    if (slices.empty()) {
      const Stored& all = stored(direct, *task.filters, 0);
      return add_kernel(direct, task, &all, all.place);
    }
    for (const Interval channels : slices) {
      const Operation part = channels_of(staged, channels);
      const Stored& own = stored(part, *task.filters, channels.begin);
      const int64_t bytes = own.place.bytes.size();
      Interval free = room_ahead().size() >= bytes ? room_ahead() : largest_gap(taken_, room_);
      // Slices take turns at the ends of a gap that the arena has anyway.
      if (free.size() >= bytes && free.end <= arena_bytes_ &&
          taken_before_.size() > taken_.size() && taken_before_.back().end == free.begin)
        free.begin = free.end - bytes;
      add_kernel(part, task, &own, fetched(own, free));
    }
  }

  void add_stripes(const Stripes& stripes, int64_t first_stage) {
    std::map<size_t, Span> weights;  // By stage.
    for (const StripePlan::Turn& turn : stripes.plan.turns) {
      const Stage& stage = network_.stages[first_stage + turn.stage];
      const Task& task = stage.tasks[0];
      const Operation& whole = stripes.operations[turn.stage];
      layer_ = stage.layer;
      Operation op = placed(rows_of(whole, turn.rows), task);
      const auto wrap = [&](Map& map, const View& view, int64_t first_row) {
        const size_t own = view.tensor
                               ? std::ranges::find(stripes.buffers, network_.buffer_of(view)) -
                                     stripes.buffers.begin()
                               : stripes.buffers.size();
        if (own < stripes.buffers.size() && stripes.plan.buffer_bytes[own] > 0)
          map = in_line_buffer(map, first_row, scratch_ + stripes.line_buffers[own],
                               stripes.plan.buffer_bytes[own] / map.strides.y);
      };
      wrap(op.input, task.input,
           std::max<int64_t>(turn.rows.begin * whole.y.stride - whole.y.before, 0));
      if (task.second) wrap(op.second, *task.second, turn.rows.begin);
      wrap(op.output, task.output, turn.rows.begin);
      const Stored* const filters = task.filters ? &stored(op, *task.filters, 0) : nullptr;
      const Interval room = stripes.weights[turn.stage];
      if (filters != nullptr && !weights.contains(turn.stage))
        weights[turn.stage] = fetched(*filters, {scratch_ + room.begin, scratch_ + room.end});
      add_kernel(op, task, filters, weights[turn.stage]);
    }
  }

  void add_entry(const Schedule::Entry& entry) {
    if (entry.stripes) return add_stripes(*entry.stripes, entry.stages.begin);
    const Stage& stage = network_.stages[entry.stages.begin];
    layer_ = stage.layer;
    for (const Task& task : stage.tasks) add_task(task, entry.overlapping_rows);
  }

  const Chip& chip_;
  System system_;
  const Network& network_;
  const Schedule& schedule_;
  int64_t arena_bytes_;
  int64_t room_;

  std::vector<Operation> operations_;
  std::vector<LayerId> layers_;
  std::vector<uint8_t> constants_;
  std::map<std::string, int64_t> constant_offsets_;
  std::map<std::tuple<const Filters*, int64_t, int64_t, int64_t, bool>, Stored> stored_;
  std::array<Interval, kTableSlots> tables_{};  // The constants that each slot is a part of.
  int64_t next_slot_ = 0;

  // Of the step at hand.
  LayerId layer_ = 0;
  int64_t scratch_ = 0;
  std::vector<Interval> taken_;
  // Of the last kernel: what it uses of the arena, and for how long it leaves the flash alone.
  std::vector<Interval> taken_before_;
  int64_t idle_cycles_ = 0;
};

}  // namespace

Program emit(const Target& target, const Network& network, const Schedule& schedule) {
  return Emitter(target, network, schedule).build();
}

}  // namespace tegula::ethos
