#include <algorithm>

#include "backends/ethos/compile/emitter.h"
#include "backends/ethos/firmware/firmware.h"
#include "backends/ethos/report.h"
#include "ethos/stream_reader.h"
#include "graph/composites.h"

namespace tegula::ethos {
namespace {

bool is_program(const Node& node) { return std::holds_alternative<EthosProgram>(node.op); }

class StreamCompiler final : public PartitionCompiler {
 public:
  explicit StreamCompiler(Target target) : PartitionCompiler(run_half()), target_(target) {}

  Status check(const Graph& graph, const Node& node) const override {
    if (is_program(node)) return {};
    // Layers are checked in order, so this is asked once for each graph.
    if (std::exchange(known_nodes_, graph.nodes.data()) != graph.nodes.data())
      has_programs_ = std::ranges::any_of(graph.nodes, is_program);
    if (has_programs_) return fail("the file's compiler has left it to the processor");
    return lower(graph, node).map([](const Stage& /*stage*/) {});
  }

  Result<std::vector<Bytes>> compile(const PartitionView& view) override {
    if (is_program(view.graph.nodes[view.nodes().begin])) return std::vector<Bytes>();
    TG_ASSIGN(const Network network, network_of(view));
    TG_ASSIGN(const Schedule schedule, make_schedule(target_, network));
    return emit(target_, network, schedule).blobs();
  }

 private:
  Target target_;
  mutable const Node* known_nodes_ = nullptr;
  mutable bool has_programs_ = false;
};

void add_program_node(const PlacedJob& placed, LayerId layer, Graph& graph) {
  const auto outputs = placed.tensors.end() - std::ssize(placed.job.layout().shapes);
  Node node{placed.job.layout(), {}, {outputs, placed.tensors.end()}, layer};
  for (const auto& [name, bytes] : {std::pair{"ethos_u_command_stream", placed.payload},
                                    std::pair{"read_only", placed.constants}}) {
    node.inputs.push_back(static_cast<TensorId>(graph.tensors.size()));
    graph.tensors.push_back(
        {.name = name, .type = DType::kUInt8, .shape = {std::ssize(bytes)}, .data = bytes});
  }
  node.inputs.insert(node.inputs.end(), placed.tensors.begin(), outputs);
  graph.nodes.push_back(std::move(node));
}

class EthosCompiler final : public BackendCompiler {
 public:
  const Backend& backend() const override { return run_half(); }

  Result<std::unique_ptr<PartitionCompiler>> start(const CompileTarget& target) const override {
    return std::make_unique<StreamCompiler>(target_in(target.npu));
  }

  Result<std::optional<NpuTarget>> fixed_target(const Graph& graph) const override {
    const auto node = std::ranges::find_if(graph.nodes, is_program);
    if (node == graph.nodes.end()) return std::nullopt;
    TG_ASSIGN(const Chip* chip, chip_of(graph.input(*node).data.span()));
    return as_npu_target({chip});
  }

  std::optional<NpuTarget> with_arena_limit(const NpuTarget& target, int64_t bytes) const override {
    return as_npu_target({target_in(target).chip, bytes});
  }

  bool exports_programs() const override { return true; }

  Result<Graph> with_programs(const ShapeGroup& group) const override {
    Graph graph = group.graph;
    graph.nodes.clear();
    for (const PartitionView& view : views_of(group)) {
      const std::span nodes =
          std::span(group.graph.nodes).subspan(view.nodes().begin, view.nodes().size());
      if (view.partition.backend != &run_half() || is_program(nodes[0])) {
        graph.nodes.insert(graph.nodes.end(), nodes.begin(), nodes.end());
        continue;
      }
      TG_ASSIGN(const std::vector<PlacedJob> jobs, jobs_of(view));
      add_program_node(jobs[0], nodes.back().layer, graph);
    }
    locate_composites(graph);
    return graph;
  }

  Result<ProgramSummary> summary(const PartitionView& view, bool lists) const override {
    return program_summary(view, lists);
  }

  std::string list_targets(Format format) const override { return chip_list(format); }

  Result<std::string> describe_target(const NpuTarget& target, Format format) const override {
    return chip_details(*target_in(target).chip, format);
  }

  Result<std::unique_ptr<aot::NpuFirmware>> firmware(
      const aot::NpuFirmwareRequest& request) const override {
    return make_firmware(request);
  }
};

}  // namespace

const BackendCompiler& compile_half() {
  static constexpr EthosCompiler kHalf;
  return kHalf;
}

}  // namespace tegula::ethos
