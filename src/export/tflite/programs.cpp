// An NPU's program, as Vela writes it for TensorFlow Lite Micro. Every program's scratch is at the
// start of the arena, and its tensors lie inside that. So a tensor that another layer still needs
// is copied in or out.
#include "export/tflite/translation.h"

namespace tegula::exporting::lite {
namespace {

// The same real values as int8 or as uint8.
Id with_sign(Model& model, Id id, bool is_unsigned) {
  Tensor kind = Model::like(model[id], model.shape_of(id));
  if (!is_8_bit(kind.type) || (kind.type == DType::kUInt8) == is_unsigned) return id;
  kind.type = is_unsigned ? DType::kUInt8 : DType::kInt8;
  kind.zero_point += is_unsigned ? 128 : -128;
  return model.apply("QUANTIZE", {id}, kind);
}

}  // namespace

void write_program(Translation& to, const Node& node, const EthosProgram& op) {
  Model& model = to.model;
  const Graph& graph = to.graph;
  const bool is_alone = std::ranges::count_if(graph.nodes, [](const Node& other) {
                          return std::holds_alternative<EthosProgram>(other.op);
                        }) == 1;
  const std::vector<int64_t> uses = uses_by_tensor(graph);
  const auto scratch = [&](const char* name, int64_t bytes) {
    const Id id = model.add({{.name = name, .type = DType::kUInt8, .shape = {bytes}}});
    model.arena_offsets[id] = 0;
    return id;
  };
  // FlexBuffers for the number 1, by which Arm's kernel knows its operator.
  Model::Operation call{
      "ethos-u",
      {to.id_of(node.inputs[0]), to.id_of(node.inputs[1]), scratch("scratch", op.scratch_bytes)}};
  call.detail.custom = {1, 4, 1};
  call.inputs.push_back(op.fast_bytes > 0 ? scratch("scratch_fast", op.fast_bytes)
                                          : call.inputs.back());

  auto place = op.places.begin();
  const auto is_unsigned = [&](TensorId id) {
    return place->is_unsigned || graph.tensors[id].type == DType::kUInt8;
  };
  for (const TensorId input : std::span(node.inputs).subspan(2)) {
    Id id = with_sign(model, to.id_of(input), is_unsigned(input));
    const bool is_fresh = !model.operations.empty() &&
                          model.operations.back().outputs == std::vector{id} &&
                          model.operations.back().name != "ethos-u";
    if (uses[input] > 1 || !(is_fresh || (is_alone && std::ranges::count(graph.inputs, input) > 0)))
      id = model.copy(id, model[id]);
    call.inputs.push_back(id);
    if (const std::optional<int64_t> offset = place++->offset) model.arena_offsets[id] = *offset;
  }
  for (const TensorId output : node.outputs) {
    Tensor kind = Model::like(graph.tensors[output], graph.tensors[output].shape);
    if (place->is_unsigned) kind.type = DType::kUInt8, kind.zero_point += 128;
    call.outputs.push_back(model.add({kind}));
    if (const std::optional<int64_t> offset = place++->offset)
      model.arena_offsets[call.outputs.back()] = *offset;
  }
  model.operations.push_back(call);
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    const Id id = is_alone ? call.outputs[i] : model.copy(call.outputs[i], model[call.outputs[i]]);
    to.define(node.outputs[i],
              with_sign(model, id, to.kind_of(graph.output(node, i)).type == DType::kUInt8));
  }
}

}  // namespace tegula::exporting::lite
