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
  std::map<LayoutChoice, Result<ArrayLayout>> made;

  const Result<ArrayLayout>& get(LayoutChoice choice) {
    auto found = made.find(choice);
    if (found == made.end())
      found =
          made.emplace(choice, make_layout(target, choice.columns, choice.use, choice.tile_bytes))
              .first;
    return found->second;
  }

  /// What a node is checked against, and what the search can always fall back on.
  const Result<ArrayLayout>& smallest() { return get({}); }
};

namespace {

Result<Fused> schedule_first(std::span<const Operation> operations, WaveWriter& writer,
                             Residency& residency) {
  const Operation& first = operations[0];
  if (first.parameters) TG_TRY(residency.evict(*first.parameters));
  for (const auto fuse :
       {schedule_bottleneck, schedule_with_combination, schedule_with_gathering}) {
    TG_ASSIGN(const std::optional<Fused> fused, fuse(operations, writer, residency));
    if (fused) return *fused;
  }
  TG_ASSIGN(
      const double cycles,
      std::visit([&](const auto& op) { return schedule(op, first, writer, residency); }, first.op));
  return Fused{1, cycles};
}

Result<Schedule> schedule_on(const ArrayLayout& layout, const LoweredPartition& partition,
                             const Graph& graph) {
  Schedule result{std::make_unique<WaveWriter>(layout)};
  WaveWriter& writer = *result.writer;
  Residency residency(writer, partition.values, partition.operations);
  for (std::span<const Operation> rest = partition.operations; !rest.empty();) {
    writer.control.set_layer(rest[0].layer);
    TG_ASSIGN(const Fused step, about(describe(graph.layers[rest[0].layer]),
                                      schedule_first(rest, writer, residency)));
    result.cycles += step.cycles;
    for (const Operation& operation : rest.first(step.operations))
      TG_TRY(residency.retire(operation));
    rest = rest.subspan(step.operations);
  }
  writer.control.wait_for_all();
  result.tile_bytes = residency.most_tile_bytes();
  result.scratch_bytes = std::max(residency.scratch_bytes(), writer.reach[TG_NPU_REGION_SCRATCH]);
  return result;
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

Result<NpuProgram> Compiler::compile(const Graph& graph, Interval nodes, const Border& border) {
  TG_ASSIGN(const LoweredPartition partition,
            lower_partition(graph, nodes, border, *layouts_->smallest(), filter_));
  // The programs of one graph come in order.
  if (nodes.begin < next_node_) last_choice_.reset();
  next_node_ = nodes.end;
  TG_ASSIGN(const Schedule best,
            best_schedule(layouts_->target, last_choice_, [&](LayoutChoice choice) {
              return layouts_->get(choice).and_then(
                  [&](const ArrayLayout& layout) { return schedule_on(layout, partition, graph); });
            }));
  last_choice_ = best.choice;
  return assemble(best, filter_);
}

}  // namespace tegula::npu
