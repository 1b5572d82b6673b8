#include "backends/mcu/firmware/manifest.h"

#include "backends/backend.h"
#include "base/json.h"
#include "base/version.h"
#include "graph/port_name.h"

namespace tegula::aot {
namespace {

Json tensors_of(const SplitModel& model, std::span<const TensorId> ids,
                std::span<const TensorId> places) {
  const std::vector<int64_t> offsets = word_offsets(model.graph(), ids);
  Json list = Json::array();
  for (size_t i = 0; i < ids.size(); ++i) {
    const Tensor& tensor = model.graph().tensors[ids[i]];
    list.push_back({{"name", port_name(tensor)},
                    {"shape", tensor.shape},
                    {"dtype", name_of(tensor.type)},
                    {"scale", tensor.scale},
                    {"zero_point", tensor.zero_point},
                    {"bytes", tensor.bytes()},
                    {"offset", offsets[i]},
                    {"arena_offset", model.program.addresses[places[i]]->offset}});
  }
  return list;
}

}  // namespace

std::string manifest_of(const SplitModel& model, int64_t constant_bytes, const Files& files) {
  const Graph& graph = model.graph();
  Json json = {{"name", model.name},
               {"build_version", build_version()},
               {"numerics", name_of(graph.numerics)},
               {"inputs", tensors_of(model, graph.inputs, graph.inputs)},
               {"outputs", tensors_of(model, graph.outputs, model.program.outputs)},
               {"alignment", sizeof(uint32_t)},
               {"arena_bytes", model.program.arena_bytes},
               {"fast_bytes", model.program.fast_bytes},
               {"arena_alignment", mcu::kAlignment},
               {"state_bytes", model.program.state_bytes},
               {"constant_bytes", constant_bytes},
               {"npu", model.uses_npu() ? Json::parse(model.npu->manifest()) : Json()},
               {"layers", Json::array()},
               {"files", Json::array({kManifestName})}};
  const BackendList backends = backends_by_layer(model.group, model.backends[0]);
  const std::vector<uint64_t> macs = macs_by_layer(graph);
  for (size_t i = 0; i < graph.layers.size(); ++i) {
    Json row = {{"name", graph.layers[i].name},
                {"op", graph.layers[i].op},
                {"backend", backends[i]->name()},
                {"macs", macs[i]}};
    if (!model.group.reasons[i].empty())
      row["reason"] = spell_options(describe(model.group.reasons[i]), Spelling::kFlags);
    json["layers"].push_back(std::move(row));
  }
  for (const auto& file : files) json["files"].push_back(file.first);
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace tegula::aot
