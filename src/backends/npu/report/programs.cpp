#include "backends/npu/layer_map.h"
#include "backends/npu/program.h"
#include "backends/npu/report/report.h"
#include "base/text.h"
#include "isa/disassemble.h"

namespace tegula::npu {
namespace {

// A core program is listed where it is first loaded, since the cores' differ in two words only.
Status list_program(const NpuProgram& program, const Graph& graph,
                    std::vector<std::string>& lines) {
  TG_ASSIGN(const isa::DecodedProgram decoded, isa::decode(program.control_program()));
  const size_t count = decoded.instructions.size();
  const Result<LayerMap> map =
      decode_layer_map(program.layer_map.span(), count, graph.layers.size());
  if (!map) lines.push_back("; " + map.error().message);
  std::vector<uint32_t> listed;
  for (size_t i = 0; i < count; ++i) {
    if (map && (*map)[i] && (i == 0 || (*map)[i] != (*map)[i - 1])) {
      lines.push_back(
          "; " + (*(*map)[i] == kSetUpLayer ? "array set-up" : describe(graph.layers[*(*map)[i]])));
    }
    lines.push_back(fmt::format("{:6}  {}", i, isa::disassemble(decoded.instructions[i])));
    const auto* load = std::get_if<isa::LoadProgram>(&decoded.instructions[i]);
    if (load == nullptr) continue;
    for (size_t at = 0; at < load->words.size(); ++at) {
      if (at < listed.size() && listed[at] == load->words[at]) continue;
      lines.push_back(fmt::format("{:12}: {}", at, isa::disassemble_core(load->words[at])));
    }
    if (listed.empty()) listed = load->words;
  }
  return {};
}

}  // namespace

Result<ProgramSummary> program_summary(const PartitionView& view, bool lists) {
  TG_ASSIGN(const NpuProgram program, program_in(view.partition));
  ProgramSummary summary{
      fmt::format("program on {}x{} cores: {} bytes of control and scripts", program.columns,
                  program.rows, with_commas(program.config.size())),
      program.scratch_bytes};
  if (lists) TG_TRY(list_program(program, view.graph, summary.listing));
  return summary;
}

}  // namespace tegula::npu
