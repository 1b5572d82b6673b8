#include "backends/npu/compile/compile.h"

#include <algorithm>

#include "backends/npu/compile/lower.h"
#include "backends/npu/compile/schedule.h"
#include "isa/verify.h"
#include "target/target_file.h"

namespace tegula::npu {

/// Routing takes time, so each layout is made once, when it is first asked for.
struct Compiler::Layouts {
  Target target;
  std::map<std::pair<int, RingSize>, Result<ArrayLayout>> made;

  const Result<ArrayLayout>& get(int columns, RingSize ring_size) {
    auto found = made.find({columns, ring_size});
    if (found == made.end()) {
      found = made.emplace(std::pair{columns, ring_size}, make_layout(target, columns, ring_size))
                  .first;
    }
    return found->second;
  }

  /// What a node is checked against, and what the search can always fall back on.
  const Result<ArrayLayout>& smallest() { return get(1, RingSize::kSmall); }
};

namespace {

struct Schedule {
  std::unique_ptr<WaveWriter> writer;
  int64_t scratch_bytes = 0;
  double cycles = 0;  // An estimate.
};

Result<Schedule> schedule_on(const ArrayLayout& layout, const LoweredPartition& partition,
                             const Graph& graph) {
  Schedule result{std::make_unique<WaveWriter>(layout)};
  WaveWriter& writer = *result.writer;
  for (const isa::Instruction& instruction : writer.control.instructions) {
    result.cycles += static_cast<double>(isa::control_cycles(instruction, layout.target->timing));
  }
  Residency residency(writer, partition.values, partition.operations);
  for (const Operation& operation : partition.operations) {
    writer.control.set_layer(operation.layer);
    if (operation.parameters) TG_TRY(residency.evict(*operation.parameters));
    const Result<double> cycles = std::visit(
        [&](const auto& op) { return schedule(op, operation, writer, residency); }, operation.op);
    if (!cycles)
      return fail("{}: {}", describe(graph.layers[operation.layer]), cycles.error().message);
    result.cycles += *cycles;
    TG_TRY(residency.retire(operation));
  }
  writer.control.wait_for_all();
  result.scratch_bytes = std::max(residency.scratch_bytes(), writer.reach[TG_NPU_REGION_SCRATCH]);
  return result;
}

// Large rings pay only where weights are too large to wait in a small one.
bool streams_weights(const LoweredPartition& partition, const ArrayLayout& layout) {
  return std::ranges::any_of(partition.operations, [&](const Operation& operation) {
    const auto* op = std::get_if<WindowOp>(&operation.op);
    return op != nullptr && 4 * op->block_bytes() > layout.largest_piece(Stream::kParameters) &&
           op->images * op->output.height * op->output.width > 64;
  });
}

Result<NpuProgram> assemble(const Schedule& schedule, Filter& filter) {
  WaveWriter& writer = *schedule.writer;
  const ArrayLayout& layout = writer.layout;
  std::vector<isa::Instruction>& instructions = writer.control.instructions;
  const int64_t program_bytes = std::ssize(isa::encode(instructions)) * kWordBytes;
  for (isa::Instruction& instruction : instructions) {
    auto* write = std::get_if<isa::WriteDescriptor>(&instruction);
    if (write != nullptr && layout.target->is_shim(write->tile) &&
        write->descriptor.region == TG_NPU_REGION_CONFIG) {
      write->descriptor.address += program_bytes;
    }
  }
  if (schedule.scratch_bytes > UINT32_MAX)
    return fail("its activations are past the limit of 4 GiB");
  TG_TRY(about("the compiled program is illegal", isa::verify(instructions, *layout.target)));

  std::vector<uint32_t> config = isa::encode(instructions);
  config.insert(config.end(), writer.script_data.begin(), writer.script_data.end());
  filter.allow_reads_to(writer.reach[TG_NPU_REGION_FILTER]);
  return NpuProgram{
      architecture_hash(*layout.target),       Bytes(std::move(config)),
      static_cast<uint32_t>(program_bytes),    static_cast<uint32_t>(schedule.scratch_bytes),
      encode_layer_map(writer.control.layers), static_cast<uint32_t>(layout.columns),
      static_cast<uint32_t>(layout.rows)};
}

}  // namespace

Result<Compiler> Compiler::create(const Target& target) {
  auto layouts = std::make_shared<Layouts>(Layouts{target});
  if (const Result<ArrayLayout>& layout = layouts->smallest(); !layout) {
    return fail("cannot compile for target {}: {}", target.name, layout.error().message);
  }
  return Compiler(std::move(layouts));
}

Status Compiler::check(const Graph& graph, const Node& node) const {
  return check_node(graph, node, *layouts_->smallest());
}

// Every column costs set-up and control, so narrower arrays are tried for as long as they gain.
Result<NpuProgram> Compiler::compile(const Graph& graph, Interval nodes, const Border& border) {
  TG_ASSIGN(const LoweredPartition partition,
            lower_partition(graph, nodes, border, *layouts_->smallest(), filter_));
  Result<Schedule> best = fail("no layout was tried");
  const auto improves = [&](int columns, RingSize ring_size) {
    const Result<ArrayLayout>& layout = layouts_->get(columns, ring_size);
    if (!layout) return true;
    Result<Schedule> schedule = schedule_on(*layout, partition, graph);
    if (best && schedule && schedule->cycles >= best->cycles) return false;
    if (!best || schedule) best = std::move(schedule);
    return true;
  };
  for (int columns = most_columns(layouts_->target);
       columns >= 1 && improves(columns, RingSize::kSmall);) {
    columns -= static_cast<int>(divide_up(columns, 4));
  }
  if (!best) return tl::unexpected<Error>(best.error());
  if (const ArrayLayout& layout = best->writer->layout; streams_weights(partition, layout)) {
    improves(layout.columns, RingSize::kLarge);
  }
  return assemble(*best, filter_);
}

}  // namespace tegula::npu
