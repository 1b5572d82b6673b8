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

/// Runs of bytes in DRAM, to or from one memory tile, where they lie end to end.
struct Transfer {
  int column = 0;
  int64_t tile_offset = 0;
  DramPlace dram;
  int64_t run = 0;
  Repeat inner;
  Repeat outer;
};

/// What follows the scripts on one parameter stream.
struct Parameters {
  uint32_t region = 0;
  std::vector<isa::Descriptor> chain;
  int64_t runs = 1;
};

/// Each core's script, by column and then by row.
using Scripts = std::vector<std::vector<uint32_t>>;

/// One pass of the whole array over data in the memory tiles. Every core has a script, since each
/// must take what is broadcast to it.
struct Job {
  Scripts scripts;
  std::vector<Parameters> parameters;  ///< By source.
  std::vector<Task> results;
  std::vector<std::vector<Task>> data;  ///< By column, with no padding; empty for an idle column.
};

/// A job with the transfers that stage its inputs and drain its results, if it needs any.
struct Stage {
  std::vector<Transfer> loads;
  Job job;
  std::vector<Transfer> stores;
};

/// With two buffers, a stage's transfers overlap its neighbours' jobs.
struct Buffering {
  int inputs = 1;
  int outputs = 1;
};

/// The task that takes one core's results: `pixels` runs of `run` bytes, `iteration.count` times.
/// The padding after each time lands past the last pixel, if that stays below `buffer_end`.
Task results_task(const Layout& layout, int column, int row, int64_t offset, Repeat pixels,
                  int64_t run, Repeat iteration, int64_t buffer_end);

/// A table for the first row of cores.
Parameters table_parameters(DramPlace place, int64_t bytes);

/// Roughly what a load or store adds when nothing hides it. Each byte takes `waste` of DRAM's.
double transfer_cycles(const Layout& layout, int columns, int64_t bytes_per_column,
                       double waste = 1);

/// Writes jobs and transfers as control instructions, and collects the scripts that those send.
class JobWriter {
 public:
  explicit JobWriter(const Layout& array_layout);

  Status load(std::span<const Transfer> transfers) { return transfer(transfers, true); }
  Status store(std::span<const Transfer> transfers) { return transfer(transfers, false); }
  Status run(std::vector<Stage> stages, Buffering buffering);

  const Layout& layout;
  const Handlers handlers;
  ControlWriter control;
  std::vector<uint32_t> script_data;  ///< Descriptors in the config region count from its start.
  /// By region, the end of the furthest read of parameters. The last pass may run past its weights.
  std::map<uint32_t, int64_t> reach;

 private:
  Status transfer(std::span<const Transfer> transfers, bool is_load);
  Status run(Job job);
  void pad(std::vector<Task>& data, int column) const;
  isa::Descriptor records_for(const Scripts& scripts, int source, int64_t following_bytes);

  std::map<std::vector<uint32_t>, int64_t> known_records_;
};

}  // namespace tegula::npu
