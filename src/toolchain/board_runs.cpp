#include "toolchain/board_runs.h"

#include <algorithm>

#include "base/file.h"
#include "base/text.h"
#include "split/board_log.h"
#include "verify/source_form.h"

namespace tegula::toolchain {
namespace {

Result<aot::BoardLog> board_log_in(const std::string& path, const Graph& graph) {
  TG_ASSIGN(const Bytes file, read_file(path));
  return about(path, aot::read_board_log(decode_text(file.span()), graph));
}

}  // namespace

Status take_logged_inputs(const std::string& path, const Session& session) {
  TG_ASSIGN(const aot::BoardLog log, board_log_in(path, session.graph()));
  TG_ASSIGN(const std::span<TensorPort> ports, session.context->ports(PortKind::kInput));
  for (size_t i = 0; i < ports.size(); ++i) {
    const auto logged = log.tensors.find(session.graph().inputs[i]);
    if (logged == log.tensors.end()) continue;
    if (std::ranges::count(logged->second.is_known, false) > 0)
      return fail("{}: the end of input {} was lost", path, i);
    TG_TRY(ports[i].write(logged->second.bytes));
  }
  return {};
}

Result<verify::Dump> logged_values(const std::string& path, const Graph& graph,
                                   const verify::Capture& expected) {
  TG_ASSIGN(aot::BoardLog log, board_log_in(path, graph));
  verify::Dump dump;
  for (const verify::LayerValue& like : expected) {
    const auto own = std::ranges::find_if(log.tensors, [&](const auto& logged) {
      const Tensor& stored = graph.tensors[logged.first];
      if (stored.name != like.tensor.name || std::ranges::count(graph.inputs, logged.first) > 0)
        return false;
      const Tensor form = verify::in_source_form(stored);
      return form.type == like.tensor.type && form.shape == like.tensor.shape;
    });
    if (own == log.tensors.end()) continue;
    Tensor stored = graph.tensors[own->first];
    const Bytes right = verify::in_stored_form(stored, like.tensor.data.decoded());
    std::vector<uint8_t> bytes = own->second.bytes;
    for (size_t i = 0; i < bytes.size(); ++i)
      bytes[i] = own->second.is_known[i] ? bytes[i] : right.data()[i];
    stored.data = Bytes(std::move(bytes));
    verify::LayerValue& value = dump.values.emplace_back(like);
    value.backend = nullptr;
    value.tensor.data = verify::in_source_form(stored).data;
  }
  if (dump.values.empty())
    return fail(
        "{}: it has no values of this model's layers; the hook must write them, and the model and "
        "its options must be those of the split",
        path);
  if (dump.values.size() < expected.size()) {
    dump.notes.push_back(fmt::format(
        "it has {} of the {} layer outputs; the others exist only inside a kernel or the NPU",
        dump.values.size(), expected.size()));
  }
  return dump;
}

Result<Profile> logged_profile(const std::string& path, const Package& package, size_t group) {
  const Graph& graph = package.groups[group].graph;
  TG_ASSIGN(aot::BoardLog log, board_log_in(path, graph));
  if (!log.has_these_layers)
    return fail(
        "{}: it is the log of a model with other layers; give the model and the options of the "
        "split",
        path);
  const BackendList backends = backends_by_layer(package.groups[group], package.backends[0]);
  const std::vector<uint64_t> macs = macs_by_layer(graph);
  const std::vector<LayerShapes> shapes = shapes_by_layer(graph);
  Profile profile;
  for (LayerId layer = 0; layer < graph.layers.size(); ++layer) {
    ProfileRow& row = profile.rows.emplace_back(row_for(graph, layer, backends[layer]));
    row.shapes = shapes[layer];
    if (const auto host = graph.layers[layer].fused_into) row.fused_into = graph.layers[*host].name;
    row.counters.add(counter::kMacs, macs[layer]);
    row.counters.add(counter::kRunningCycles, log.cycles[layer]);
    profile.total += row.counters;
  }
  if (profile.total[counter::kRunningCycles] == 0)
    return fail("{}: it has no cycle counts; the hook needs a counter", path);
  return profile;
}

}  // namespace tegula::toolchain
