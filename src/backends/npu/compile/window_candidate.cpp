#include "backends/npu/compile/window_candidate.h"

namespace tegula::npu {
namespace {

// The resident program's cycles per step of a script, and the bytes of a typical script.
constexpr double kStepCycles = 60;
constexpr double kScriptBytes = 600;

}  // namespace

// The bytes of DRAM bandwidth that each byte uses, in runs of that length. A short run costs a
// whole burst.
double TilingCandidate::in_bursts(int64_t run) const {
  return std::max(1.0, real(timing_.dram_burst_bytes) / real(run));
}

// A core's cycles for one pass over one tile.
double TilingCandidate::tile_cycles(int64_t rows) const {
  const Window window{with_size(op_.window.y, t_.wave_tap_rows),
                      with_size(op_.window.x, t_.wave_tap_columns)};
  const isa::Walk walk = line_walk(window, {op_, t_.form, rows, width_}, 0, kBlock);
  const isa::Sums sums{0, word(t_.core_channels), t_.single_tile};
  const double work = isa::vector_cycles(
      tile_operation(op_, walk, sums, std::min(op_.depth(), t_.pass_quads * kQuad)), timing_);
  if (op_.is_direct()) return work + (passes() > 1 ? 5 : 2.5) * kStepCycles;
  const int64_t channels = op_.is_matmul() ? run_channels() : t_.core_channels;
  const double pixel = op_.is_matmul() ? real(channels) / real(timing_.store_bytes_per_cycle)
                                       : real(divide_up(channels, timing_.store_bytes_per_cycle));
  return work + real(span_y(rows) * span_x(width_)) * pixel + 4 * kStepCycles;
}

double TilingCandidate::epilogue_cycles(int64_t rows) const {
  if (op_.kind == WindowOp::Kind::kBlocks) return 2 * kStepCycles;
  const uint32_t pixels = word(rows * width_);
  const uint32_t count = pixels * t_.core_channels;
  const auto cycles = [&](const isa::VectorOp& work) { return isa::vector_cycles(work, timing_); };
  return 2.5 * kStepCycles +
         (op_.has_constants() ? cycles(isa::Requantize{0, pixels, word(t_.core_channels)})
                              : cycles(isa::Divide{0, word(t_.core_channels), {1}, {pixels}})) +
         (op_.table ? cycles(op_.table->work(0, 0, count, 0)) : 0) +
         (op_.combination ? cycles(isa::Binary{.count = count}) : 0);
}

// A wave takes as long as the slowest of its cores, streams, DRAM and sequencer, plus its ramps:
// the time to fill and to drain the pipeline.
double TilingCandidate::estimate(int64_t rows, int64_t block_sets) const {
  const double stream = timing_.stream_bytes_per_cycle;
  const double sources = real(divide_up(t_.rows, layout_.rows_per_source()));
  const double weight_waste =
      passes() > 1 && source_blocks() > 1 ? in_bursts(pass_weight_bytes()) : 1;
  const double parameter_rate = std::min(stream * timing_.shim_read_efficiency,
                                         timing_.dram_bytes_per_cycle / (sources * weight_waste));
  const int64_t image_rows = std::min(rows, op_.output.height);
  const double images = real(rows) / real(image_rows);
  const double tiles = real(divide_up(image_rows, t_.tile_rows)) * images;
  const auto over_tiles = [&](auto cycles) {
    const int64_t rest = image_rows % t_.tile_rows;
    const int64_t whole = image_rows / t_.tile_rows;
    return images *
           (real(whole) * (this->*cycles)(t_.tile_rows) + (rest > 0 ? (this->*cycles)(rest) : 0));
  };
  const double tile_results = real(t_.tile_rows * width_ * t_.core_channels);
  const double pass_data = real(input_rows(rows) * input_columns(width_) * run_channels()) / stream;
  const double pass_core = over_tiles(&TilingCandidate::tile_cycles);
  const int64_t pass_bytes =
      source_blocks() * (pass_weight_bytes() + op_.constant_bytes() / passes());
  const double pass_weights = real(pass_bytes) / parameter_rate;
  // Weights that fill more than half of their ring cannot all be prefetched, so the core stalls.
  const double stall =
      real(std::max<int64_t>(2 * pass_bytes - layout_.largest_piece(Stream::kParameters), 0)) /
      parameter_rate;
  const double epilogue = over_tiles(&TilingCandidate::epilogue_cycles);
  // The other value of a combination comes first, and only a ring of it can wait while the core
  // works.
  const double other = real(t_.other_bytes * t_.rows) / stream;
  const double other_stall =
      std::max(other - real(layout_.largest_piece(Stream::kData)) / stream, 0.0);
  const double group = std::max({real(passes()) * std::max(pass_data + other, pass_weights),
                                 real(passes()) * (pass_core + stall) + epilogue + other_stall,
                                 real(rows * width_ * t_.core_channels) / stream});

  const int64_t channel_groups = divide_up(op_.output.channels, group_channels());
  const int64_t full_groups =
      std::min(pitch_of(op_.output.channels) / group_channels(), channel_groups);
  const int64_t channel_waves = divide_up(full_groups, t_.groups) + channel_groups - full_groups;
  const double waves = real(block_sets * channel_waves * reduction_waves());
  const double write = real(timing_.descriptor_write_cycles);
  const double task = write + real(timing_.register_write_cycles + timing_.wait_cycles);
  const int sources_of_input = std::max(static_cast<int>(op_.gathered.size()), 1);
  const int transfers = (t_.input_on_chip ? 0 : 2 * sources_of_input) + (t_.output_on_chip ? 0 : 2);
  const double control =
      real(std::ssize(layout_.parameter_sources)) * (task + write) +
      t_.columns * ((t_.rows + transfers + 1) * task + (op_.is_direct() ? 1 : 2) * write);
  const double ramps =
      (pass_data + pass_core + epilogue) / tiles + tile_results / stream +
      t_.columns * real(timing_.register_write_cycles + t_.rows * timing_.wait_cycles) +
      kScriptBytes / stream;
  double cycles =
      std::max(real(block_sets * channel_groups * reduction_waves()) * group + waves * ramps,
               waves * control);
  // A wave's control instructions overlap the wave before it. For the first wave that one is not
  // known here, so a third of them is counted.
  cycles += control / 3;

  double dram = real(block_sets * channel_groups * reduction_waves() * passes()) * sources *
                real(pass_bytes) * weight_waste;
  // Adds transfers to the estimate, and returns the cycles that they would take on their own.
  // Moving only some of each pixel's channels makes the runs short.
  const auto add_transfers = [&](double count, int64_t pixels, int64_t channels,
                                 int64_t all_channels, int buffers) {
    const double waste = channels < all_channels ? in_bursts(channels) : 1;
    const double each = transfer_cycles(layout_, t_.columns, pixels * channels, waste);
    cycles = buffers == 1 ? cycles + count * each : std::max(cycles, count * each) + each;
    return count * each;
  };
  if (!t_.input_on_chip) {
    const bool stays = op_.reads_all() && reduction_waves() == 1;
    const double loads = stays ? real(block_sets) : waves;
    add_transfers(loads, input_rows(rows) * input_columns(width_), wave_channels(t_.groups),
                  op_.input.channels, t_.buffering.inputs);
    dram += loads * t_.columns * real(t_.input_buffer_bytes);
  }
  cycles = std::max(cycles, dram / timing_.dram_bytes_per_cycle);
  if (!t_.output_on_chip) {
    const int64_t channels = std::min(op_.output.channels, t_.groups * group_channels());
    const double stores = add_transfers(real(block_sets * channel_waves), rows * width_, channels,
                                        op_.output.channels, t_.buffering.outputs);
    cycles += stores;  // Whoever reads the output has to load it again.
  } else {
    // Whoever reads it has only those columns' streams, or else must spread it by way of DRAM.
    const double bytes =
        real(op_.images * op_.output.height * op_.output.width * op_.output.channels);
    cycles += bytes / stream * (1.0 / t_.columns - 1.0 / layout_.columns);
  }
  return cycles;
}

}  // namespace tegula::npu
