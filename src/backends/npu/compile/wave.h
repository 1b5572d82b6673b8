#pragma once

#include "backends/npu/compile/control_writer.h"
#include "backends/npu/compile/descriptors.h"
#include "backends/npu/compile/script.h"
#include "embedded/npu_registers.h"

namespace tegula::npu {

struct DramPlace {
  uint32_t region = 0;
  int64_t offset = 0;
};

/// A transfer between strided runs of bytes in DRAM and the same runs in one memory tile.
struct Transfer {
  int column = 0;
  int64_t tile_offset = 0;
  DramPlace dram;
  int64_t run = 0;
  Repeat inner;
  Repeat outer;
  int64_t tile_gap = 0;  ///< The bytes that are skipped in the memory tile after each run.
};

struct ParameterRuns {
  uint32_t region = 0;
  std::vector<isa::Descriptor> chain;
  int64_t runs = 1;
};

/// What follows the scripts on one parameter stream, all from one region.
using Parameters = std::vector<ParameterRuns>;

/// Each core's script, by column and then by row.
using Scripts = std::vector<std::vector<uint32_t>>;

/// One piece of work for all cores at once, on data in the memory tiles. Even an idle core has a
/// script, since it must consume what is broadcast to it.
struct Wave {
  Scripts scripts;
  std::vector<Parameters> parameters;  ///< By source.
  std::vector<Task> results;
  std::vector<std::vector<Task>> data;  ///< By column, with no padding; empty for an idle column.
};

/// A wave with the transfers that stage its inputs and drain its results, if it needs any.
struct Stage {
  std::vector<Transfer> loads;
  Wave wave;
  std::vector<Transfer> stores;
};

/// How many buffers the inputs and the outputs have. With two, a stage's transfers overlap the
/// waves of the stages before and after it.
struct Buffering {
  int inputs = 1;
  int outputs = 1;
};

/// So many bytes in all, in runs that start `step` apart. The last may be short.
struct Scatter {
  int64_t bytes = 0;
  int64_t run = 0;
  int64_t step = 0;
};

/// The task that receives one core's results, `iteration.count` times. Each iteration is padded to
/// whole chunks. The padding goes on in the same pattern if that stays below `buffer_end`, and
/// otherwise to the row's padding sink.
Task results_task(const ArrayLayout& layout, int column, int row, int64_t offset, Scatter results,
                  Repeat iteration, int64_t buffer_end);

/// Parameters that send a table to the first `rows` rows of cores, by source.
std::vector<Parameters> table_parameters(const ArrayLayout& layout, int rows, DramPlace place,
                                         int64_t bytes);

/// Estimates the cycles of a load or store that overlaps no other work. Each byte moved uses
/// `waste` bytes of DRAM bandwidth.
double transfer_cycles(const ArrayLayout& layout, int columns, int64_t bytes_per_column,
                       double waste = 1);

/// Writes waves and transfers as control instructions, and collects the scripts that those send.
class WaveWriter {
 public:
  explicit WaveWriter(const ArrayLayout& array_layout);

  Status load(std::span<const Transfer> transfers) { return transfer(transfers, true); }
  Status store(std::span<const Transfer> transfers) { return transfer(transfers, false); }
  Status run(std::vector<Stage> stages, Buffering buffering);

  const ArrayLayout& layout;
  const Handlers handlers;
  ControlWriter control;
  /// Descriptor addresses in the config region are offsets into this.
  std::vector<uint32_t> script_data;
  /// By region, where the furthest read of parameters ends. The last pass may read past the end of
  /// its weights.
  std::map<uint32_t, int64_t> reach;

 private:
  Status transfer(std::span<const Transfer> transfers, bool is_load);
  Status run(Wave wave);
  void pad(std::vector<Task>& data, int column) const;
  isa::Descriptor records_for(const Scripts& scripts, int source, int64_t following_bytes);

  std::map<std::vector<uint32_t>, int64_t> known_records_;
};

}  // namespace tegula::npu
