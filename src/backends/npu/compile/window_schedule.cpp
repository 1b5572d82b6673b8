#include <algorithm>
#include <cmath>

#include "backends/npu/compile/schedule.h"
#include "backends/npu/compile/window_script.h"

namespace tegula::npu {
namespace {

// A script's size is known only once it is written. If it does not fit the room reserved for it,
// the search runs again with more room, and finally with one tile per wave, which gives the
// shortest scripts.
struct Attempt {
  int64_t share_of_work_area;
  bool single_tile;
};
constexpr std::array<Attempt, 4> kAttempts = {{{12, false}, {4, false}, {4, true}, {2, true}}};

TilingLimits limits_for(Attempt attempt, const ArrayLayout& layout, int64_t tile_memory) {
  return {tile_memory, layout.work.size() / attempt.share_of_work_area, attempt.single_tile};
}

struct TilingChoice {
  Tiling tiling;
  std::vector<ValueId> evictions;
  std::vector<WindowWave> waves;
  std::vector<Stage> stages;  // Only their scripts are filled in.
};

// Returns the first choice from `propose(attempt)` whose scripts fit.
template <typename Propose>
Result<TilingChoice> first_that_fits(const WindowOp& op, const ArrayLayout& layout,
                                     const Propose& propose) {
  const Handlers handlers = handlers_of(layout);
  for (const Attempt attempt : kAttempts) {
    std::optional<TilingChoice> choice = propose(attempt);
    if (!choice) continue;
    choice->waves = waves_of(op, choice->tiling);
    for (const WindowWave& wave : choice->waves) {
      std::optional<Scripts> scripts = window_scripts(op, choice->tiling, wave, layout, handlers);
      if (!scripts) break;
      choice->stages.push_back({.wave = {.scripts = std::move(*scripts)}});
    }
    if (choice->stages.size() == choice->waves.size()) return std::move(*choice);
  }
  return fail(
      "no tiling fits {} bytes of local memory and {} of memory tile in a bounded number of waves",
      layout.target->local_memory_bytes, layout.target->memory_tile_bytes);
}

// Chooses a tiling on the assumption that the memory tiles are empty and the input is in DRAM.
Result<TilingChoice> choose_alone(const WindowOp& op, const ArrayLayout& layout) {
  return first_that_fits(op, layout, [&](Attempt attempt) -> std::optional<TilingChoice> {
    const auto tiling =
        best_tiling(op, layout, limits_for(attempt, layout, layout.tile_memory().size()));
    return tiling ? std::optional(TilingChoice{*tiling}) : std::nullopt;
  });
}

class WindowScheduler {
 public:
  WindowScheduler(const WindowOp& op, const Operation& operation, WaveWriter& writer,
                  Residency& residency)
      : op_(op),
        operation_(operation),
        input_(operation.inputs[0]),
        writer_(writer),
        layout_(writer.layout),
        residency_(residency) {}

  Result<double> run() {
    Result<TilingChoice> choice =
        first_that_fits(op_, layout_, [&](Attempt attempt) { return best_choice(attempt); });
    if (!choice) {
      TG_ASSIGN(choice, choose_alone(op_, layout_));
      choice->evictions = residency_.on_chip();
    }
    return write(std::move(*choice));
  }

  double estimate() const {
    const std::optional<TilingChoice> choice = best_choice(kAttempts[0]);
    return choice ? choice->tiling.cycles : INFINITY;
  }

  // A combination reads both of its values in place.
  Result<TilingChoice> choose_in_place() const {
    return first_that_fits(op_, layout_, [&](Attempt attempt) -> std::optional<TilingChoice> {
      if (attempt.single_tile || !has_whole_pixels(input_, input_pitch()) ||
          !has_whole_pixels(other(), output_pitch()))
        return std::nullopt;
      TilingLimits limits = limits_for(attempt, layout_, residency_.free_bytes());
      limits.reaches_input = [&](const Tiling& tiling) { return reaches_input(tiling); };
      const std::optional<Tiling> tiling = best_tiling(op_, layout_, limits);
      return tiling ? std::optional(TilingChoice{*tiling}) : std::nullopt;
    });
  }

  Result<double> write(TilingChoice choice) {
    tiling_ = choice.tiling;

    for (const ValueId id : choice.evictions) TG_TRY(residency_.evict(id));
    TG_TRY(write(choice.waves, std::move(choice.stages)));
    return tiling_.cycles;
  }

 private:
  int64_t input_pitch() const { return pitch_of(op_.input.channels); }
  int64_t output_pitch() const { return pitch_of(op_.output.channels); }
  ValueId other() const { return operation_.inputs[1]; }

  bool has_whole_pixels(ValueId id, int64_t pitch) const {
    return residency_.is_on_chip(id) &&
           std::ranges::all_of(residency_.shards(id),
                               [&](Interval shard) { return shard.begin % pitch == 0; });
  }

  std::optional<std::vector<Piece>> other_pieces(int column, Region block) const {
    return residency_.pieces(other(), column, block.rows.scaled(op_.output.width * output_pitch()));
  }

  std::optional<std::vector<Piece>> resident_pieces(int column, Region input) const {
    return residency_.pieces(input_, column, input.rows.scaled(op_.input.width * input_pitch()));
  }

  bool reaches_input(const Tiling& tiling) const {
    const WindowWave block_set = blocks_only(op_, tiling, 0);
    for (int column = 0; column < std::ssize(block_set.inputs); ++column) {
      if (!resident_pieces(column, block_set.inputs[column]) ||
          (op_.combination && !other_pieces(column, block_set.blocks[column])))
        return false;
    }
    return true;
  }

  std::optional<TilingChoice> best_choice(Attempt attempt) const {
    std::optional<TilingChoice> best;
    const auto consider = [&](std::vector<ValueId> evictions, bool input_stays) {
      TilingLimits limits = limits_for(attempt, layout_, residency_.free_bytes(evictions));
      if (input_stays)
        limits.reaches_input = [&](const Tiling& tiling) { return reaches_input(tiling); };
      std::optional<Tiling> tiling = best_tiling(op_, layout_, limits);
      if (!tiling) return;
      // An evicted value must also be loaded again. For the input, the tiling's estimate already
      // includes that.
      for (const ValueId id : evictions)
        tiling->cycles += residency_.eviction_cycles(id) * (id == input_ ? 1 : 2);
      if (!best || tiling->cycles < best->tiling.cycles)
        best = TilingChoice{*tiling, std::move(evictions)};
    };
    if (has_whole_pixels(input_, input_pitch()) && !attempt.single_tile) consider({}, true);

    const auto stays_on_chip = [&] { return best && best->tiling.output_on_chip; };
    const double detour = 2 * residency_.eviction_cycles(input_);
    if (!stays_on_chip() || best->tiling.cycles > 4 * detour) consider({input_}, false);
    if (const std::vector<ValueId> all = residency_.on_chip();
        !stays_on_chip() && std::ssize(all) > std::ranges::count(all, input_)) {
      consider(all, false);
    }
    return best;
  }

  // A transfer between some channels of a region of a map in DRAM, and a buffer that holds only
  // those.
  Transfer transfer(ValueId id, int64_t width, int64_t pitch, int column, Region region,
                    Interval channels, int64_t buffer) {
    DramPlace place = residency_.dram_place(id);
    place.offset += (region.rows.begin * width + region.columns.begin) * pitch + channels.begin;
    return {column,
            buffer,
            place,
            pitch_of(channels.size()),
            {region.columns.size(), pitch},
            {region.rows.size(), width * pitch}};
  }

  void add_loads(const WindowWave& wave, int column, Interval buffer, Stage& stage) {
    const Interval held = wave.input_channels;
    const ChannelRun whole{input_pitch(), 0, {0, input_pitch()}};
    const auto runs = op_.gathered.empty() ? std::span(&whole, 1) : std::span(op_.gathered);
    for (size_t i = 0; i < runs.size(); ++i) {
      const Interval part = runs[i].target.within(held);
      if (part.empty()) continue;
      const int64_t first = runs[i].source_offset + part.begin - runs[i].target.begin;
      stage.loads.push_back(transfer(operation_.inputs[i], op_.input.width, runs[i].source_pitch,
                                     column, wave.inputs[column], {first, first + part.size()},
                                     buffer.begin + part.begin - held.begin));
      stage.loads.back().tile_gap = held.size() - part.size();
    }
  }

  Parameters parameters_of(const WindowWave& wave, int source) const {
    const ParameterPieces pieces = parameter_pieces(op_, wave, layout_, source);
    const DramPlace place = residency_.parameters_place(operation_);
    const int64_t first_block =
        place.offset + pieces.first_channel / isa::kBlockChannels * op_.block_bytes();
    const int64_t group_bytes =
        wave.rows * wave.core_channels / isa::kBlockChannels * op_.block_bytes();
    ParameterRuns parameters{.region = place.region, .runs = wave.groups};
    const auto add = [&](int64_t offset, int64_t passes, int64_t run) {
      if (pieces.blocks == 0 || run == 0) return;
      parameters.chain.push_back(
          make_descriptor(layout_.target->shim, first_block + offset,
                          {{passes, run}, {pieces.blocks, op_.block_bytes()}}, run));
      set_iteration(parameters.chain.back(), {wave.groups, group_bytes});
    };
    const int64_t weights =
        (wave.quads.begin * op_.window.taps() + wave.first_tap) * op_.tap_bytes();
    if (wave.passes() == 1) {
      add(weights, 1, pieces.pass_bytes + pieces.constant_bytes);
    } else {
      add(weights, wave.passes(), pieces.pass_bytes);
      add(op_.weight_bytes(), 1, pieces.constant_bytes);
    }
    return {parameters};
  }

  Task data_task(const WindowWave& wave, int column, Interval staged) const {
    const Region input = wave.inputs[column];
    const int64_t pitch = tiling_.input_on_chip ? input_pitch() : wave.input_channels.size();
    const int64_t channel = tiling_.input_on_chip ? wave.input_channels.begin : 0;
    std::vector<Piece> pieces;
    if (tiling_.input_on_chip) {
      pieces = *resident_pieces(column, input);
    } else if (input.pixels() > 0) {
      pieces = {{column, staged.begin, input.pixels() * pitch}};
    }
    const DataRuns runs = data_runs(op_, wave);
    Task task{layout_.data_channel(column), {}, runs.count};
    if (const int64_t run = other_pixel_bytes(op_, wave); run > 0) {
      const std::vector<Piece> others = *other_pieces(column, wave.blocks[column]);
      for (const Piece& piece : others) {
        task.chain.push_back(make_descriptor(
            layout_.target->memory_tile,
            layout_.tile_address(column, piece.column, piece.offset + wave.channels.begin),
            {{piece.bytes / output_pitch(), output_pitch()}}, run));
        set_iteration(task.chain.back(), {wave.groups, run});
      }
    }
    for (const Piece& piece : pieces) {
      task.chain.push_back(
          make_descriptor(layout_.target->memory_tile,
                          layout_.tile_address(column, piece.column, piece.offset + channel),
                          {{piece.bytes / pitch, pitch}}, runs.pixel_bytes));
      set_iteration(task.chain.back(), {runs.distinct, runs.pixel_bytes});
    }
    return task;
  }

  void add_results(const WindowWave& wave, int column, Interval buffer, Stage& stage) {
    const Interval held = tiling_.output_on_chip ? Interval{0, op_.output.channels} : wave.channels;
    const Region block = wave.blocks[column];
    for (int row = 0; row < wave.rows; ++row) {
      const Interval channels = wave.channels_of(0, {row, row + 1});
      if (channels.empty()) continue;
      stage.wave.results.push_back(
          results_task(layout_, column, row, buffer.begin + channels.begin - held.begin,
                       {block.pixels() * pitch_of(channels.size()), pitch_of(channels.size()),
                        pitch_of(held.size())},
                       {wave.groups, wave.rows * wave.core_channels}, buffer.end));
    }
    if (!tiling_.output_on_chip) {
      stage.stores.push_back(transfer(operation_.output, op_.output.width, output_pitch(), column,
                                      block, held, buffer.begin));
    }
  }

  Status write(const std::vector<WindowWave>& waves, std::vector<Stage> stages) {
    const std::vector<Interval> outputs =
        residency_.take_buffers(operation_, tiling_.buffering.outputs, tiling_.output_buffer_bytes);
    const std::vector<Interval> inputs =
        residency_.take_buffers(operation_, tiling_.input_on_chip ? 0 : tiling_.buffering.inputs,
                                tiling_.input_buffer_bytes);
    size_t loads = 0;
    size_t stores = 0;
    Interval staged;
    for (size_t i = 0; i < waves.size(); ++i) {
      const WindowWave& wave = waves[i];
      const bool is_staged = i > 0 && wave.inputs == waves[i - 1].inputs &&
                             wave.input_channels == waves[i - 1].input_channels;
      const bool needs_load = !tiling_.input_on_chip && !is_staged;
      if (needs_load) staged = inputs[loads++ % inputs.size()];
      for (int source = 0; source < std::ssize(layout_.parameter_sources); ++source) {
        stages[i].wave.parameters.push_back(parameters_of(wave, source));
      }
      for (int column = 0; column < std::ssize(wave.blocks); ++column) {
        if (needs_load && wave.inputs[column].pixels() > 0)
          add_loads(wave, column, staged, stages[i]);
        stages[i].wave.data.push_back({data_task(wave, column, staged)});
        if (wave.ends_sums) add_results(wave, column, outputs[stores % outputs.size()], stages[i]);
      }
      if (wave.ends_sums) ++stores;
    }
    TG_TRY(writer_.run(std::move(stages), tiling_.buffering));

    residency_.release_buffers(inputs);
    if (!tiling_.output_on_chip) {
      residency_.release_buffers(outputs);
      return {};
    }
    std::vector<Interval> shards;
    for (const Region block : waves[0].blocks) {
      shards.push_back(block.rows.scaled(op_.output.width * pitch_of(op_.output.channels)));
    }
    residency_.keep_on_chip(operation_.output, outputs[0], std::move(shards));
    return {};
  }

  const WindowOp& op_;
  const Operation& operation_;
  const ValueId input_;
  WaveWriter& writer_;
  const ArrayLayout& layout_;
  Residency& residency_;
  Tiling tiling_;
};

// Gathering takes its values by way of DRAM. So a copy is better where they are mostly on chip and
// its result can stay there, and where the channels that it picks are less than a burst.
bool gathering_pays(const RowOp& copy, std::span<const ValueId> inputs, const ArrayLayout& layout,
                    const Residency& residency) {
  int64_t on_chip = 0;
  int64_t in_dram = 0;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const ChannelRun& run = copy.gathering[i];
    if (run.target.size() < run.source_pitch &&
        run.source_pitch < layout.target->timing.dram_burst_bytes)
      return false;
    (residency.is_on_chip(inputs[i]) ? on_chip : in_dram) += run.source_pitch;
  }
  return on_chip <= in_dram ||
         copy.units * (in_dram + copy.output_bytes) / layout.columns > residency.free_bytes();
}

}  // namespace

std::optional<Combination> combination_after(std::span<const Operation> operations,
                                             const Residency& residency) {
  const auto* rows = operations.size() > 1 ? std::get_if<RowOp>(&operations[1].op) : nullptr;
  if (rows == nullptr || !rows->pairing || !residency.is_read_once(operations[0].output))
    return std::nullopt;
  const std::vector<ValueId>& inputs = operations[1].inputs;
  const size_t own = std::ranges::find(inputs, operations[0].output) - inputs.begin();
  return own < inputs.size() ? std::optional(Combination{*rows->pairing, own}) : std::nullopt;
}

Result<std::optional<Fused>> schedule_with_combination(std::span<const Operation> operations,
                                                       WaveWriter& writer, Residency& residency) {
  const auto* alone = std::get_if<WindowOp>(&operations[0].op);
  const std::optional<Combination> next = combination_after(operations, residency);
  if (alone == nullptr || !next || alone->kind == WindowOp::Kind::kGrouped) return std::nullopt;
  WindowOp op = *alone;
  op.combination = next;
  const Operation both{{},
                       {operations[0].inputs[0], operations[1].inputs[1 - next->own_input]},
                       operations[1].output,
                       operations[0].parameters};
  WindowScheduler scheduler(op, both, writer, residency);
  Result<TilingChoice> choice = scheduler.choose_in_place();
  if (!choice) return std::nullopt;
  const ArrayLayout& layout = writer.layout;
  const int64_t bytes = op.images * op.output.height * op.output.width * op.output.channels;
  const double apart =
      WindowScheduler(*alone, operations[0], writer, residency).estimate() +
      transfer_cycles(layout, layout.columns, 2 * bytes / layout.columns) +
      static_cast<double>(3 * layout.columns * layout.target->timing.descriptor_write_cycles);
  if (choice->tiling.cycles > apart) return std::nullopt;
  TG_ASSIGN(const double cycles, scheduler.write(std::move(*choice)));
  return Fused{2, cycles};
}

Result<std::optional<Fused>> schedule_with_gathering(std::span<const Operation> operations,
                                                     WaveWriter& writer, Residency& residency) {
  const Operation& first = operations[0];
  const auto* copy = std::get_if<RowOp>(&first.op);
  const auto* reader = operations.size() > 1 ? std::get_if<WindowOp>(&operations[1].op) : nullptr;
  if (copy == nullptr || copy->gathering.empty() || reader == nullptr ||
      operations[1].inputs[0] != first.output || !residency.is_read_once(first.output) ||
      pitch_of(reader->input.channels) != copy->output_bytes ||
      copy->output_bytes > writer.layout.target->memory_tile.max_wrap() * kWordBytes ||
      starts_bottleneck(operations.subspan(1), residency) ||
      !gathering_pays(*copy, first.inputs, writer.layout, residency))
    return std::nullopt;
  WindowOp op = *reader;
  op.gathered = copy->gathering;
  const Operation both{{}, first.inputs, operations[1].output, operations[1].parameters};
  writer.control.set_layer(operations[1].layer);
  if (both.parameters) TG_TRY(residency.evict(*both.parameters));
  double evictions = 0;
  for (const ValueId id : both.inputs) {
    evictions += residency.eviction_cycles(id);
    TG_TRY(residency.evict(id));
  }
  TG_ASSIGN(const double cycles, schedule(op, both, writer, residency));
  return Fused{2, evictions + cycles};
}

Status check(const WindowOp& op, const ArrayLayout& layout) {
  TG_TRY(choose_alone(op, layout));
  return {};
}

Result<double> schedule(const WindowOp& op, const Operation& operation, WaveWriter& writer,
                        Residency& residency) {
  return WindowScheduler(op, operation, writer, residency).run();
}

}  // namespace tegula::npu
