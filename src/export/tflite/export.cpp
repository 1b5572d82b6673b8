#include "export/export.h"

#include "base/overloaded.h"
#include "base/text.h"
#include "export/ports.h"
#include "export/simplify.h"
#include "export/tflite/file.h"
#include "export/tflite/translation.h"

namespace tegula::exporting {
namespace lite {
namespace {

// A transposed convolution ends in one, and as a transposition it would have five axes.
std::optional<Id> write_depth_to_space(Model& model, const StridedCopy& op, Id input) {
  const Shape from = model.shape_of(input);
  if (op.source_axes != Shape{0, 2, 1, 3, 4} || !only_transposes(op, from) || from[2] != from[3] ||
      !is_one_of(model[input].type, {DType::kFloat32, DType::kInt8, DType::kUInt8}))
    return std::nullopt;
  const int64_t block = from[2];
  return model.apply("DEPTH_TO_SPACE",
                     {model.reshape(input, {1, from[0], from[1], element_count(from, 2)})},
                     Model::like(model[input], {1, from[0] * block, from[1] * block, from[4]}),
                     [=](auto& builder) {
                       return file::CreateDepthToSpaceOptions(builder, static_cast<int32_t>(block));
                     });
}

Id write_moves(Translation& to, const Node& node, StridedCopy op) {
  std::vector<Id> inputs;
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    inputs.push_back(to.model.view(
        to.id_of(node.inputs[i]),
        Model::like(to.kind_of(to.graph.output(node)), to.graph.input(node, i).shape)));
  }
  if (op.fill) *op.fill ^= to.shift_of(to.graph.output(node));
  if (const std::optional<Id> pixels = write_depth_to_space(to.model, op, inputs[0]))
    return *pixels;
  return write_copy(to.model, op, inputs);
}

Id write_node(Translation& to, const Node& node) {
  return std::visit(Overloaded{[&](const Reshape&) { return to.id_of(node.inputs[0]); },
                               [&](const StridedCopy& op) { return write_moves(to, node, op); },
                               [&](const auto& op) -> Id {
                                 if constexpr (requires { write(to, node, op); })
                                   return write(to, node, op);
                                 refuse("{}", why_inexpressible(node.op));
                               }},
                    node.op);
}

Id write_upsampling(Translation& to, const Upsampling& upsampling) {
  const Shape& shape = to.graph.tensors[upsampling.output].shape;
  const Id input = to.id_of(upsampling.input);
  const Id size = to.model.integers({shape[1], shape[2]});
  return to.model.apply(
      "RESIZE_NEAREST_NEIGHBOR", {input, size}, Model::like(to.model[input], shape),
      [](auto& builder) { return file::CreateNearestOptions(builder, false, true); });
}

void write_nodes(Translation& to) {
  const Graph& graph = to.graph;
  const std::map<int64_t, Upsampling> upsamplings = find_upsamplings(graph);
  for (int64_t i = 0; i < std::ssize(graph.nodes); ++i) {
    const Node& node = graph.nodes[i];
    to.model.scope = graph.layers[node.layer].name;
    if (const auto found = upsamplings.find(i); found != upsamplings.end()) {
      to.define(found->second.output, write_upsampling(to, found->second));
      i = found->second.nodes.end - 1;
    } else if (const auto* program = std::get_if<EthosProgram>(&node.op)) {
      write_program(to, node, *program);
    } else if (!to.losses.attempt(node.layer,
                                  [&] { to.define(node.outputs[0], write_node(to, node)); })) {
      for (const TensorId id : node.outputs)
        to.define(id, to.model.add({to.kind_of(graph.tensors[id])}));
    }
  }
}

Id handle_of(Model& model, const State& state) {
  model.scope = state.name;
  const Id id = model.apply("VAR_HANDLE", {}, {}, [name = state.name](auto& builder) {
    return file::CreateVarHandleOptionsDirect(builder, "", name.c_str());
  });
  model.handles.insert(id);
  return id;
}

// Gives each state's handle. `setup` becomes the subgraph that gives them their first values.
std::vector<Id> read_states(Translation& to, Model& setup) {
  std::vector<Id> handles;
  if (to.graph.states.empty()) return handles;
  to.model.operations.push_back(
      {"CALL_ONCE", {}, {}, [](auto& builder) { return file::CreateCallOnceOptions(builder, 1); }});
  for (const State& state : to.graph.states) {
    Tensor initial = to.graph.tensors[state.current];
    initial.data = state.initial;
    const Id handle = handle_of(setup, state);
    const Id value = setup.add(to.model[to.constant(initial)]);
    setup.operations.push_back({"ASSIGN_VARIABLE", {handle, value}});
    handles.push_back(handle_of(to.model, state));
    to.define(state.current,
              to.model.apply("READ_VARIABLE", {handles.back()}, to.kind_of(initial)));
  }
  return handles;
}

void add_outputs(Translation& to) {
  Model& model = to.model;
  for (const TensorId port : to.graph.outputs) {
    Id id = to.id_of(port);
    if (model[id].is_constant() ||
        std::ranges::count(model.inputs, id) + std::ranges::count(model.outputs, id) > 0)
      id = model.copy(id, model[id]);
    model.tensors[id].name = to.graph.tensors[port].name;
    model.outputs.push_back(id);
  }
}

}  // namespace
}  // namespace lite

Result<Exported> to_tflite(Graph graph) {
  return importing::catching([&] {
    Exported result;
    widen_float_ports(graph, result);
    put_channels_last(graph, result);
    fold_transpositions_into_weights(graph);
    find_written_out_functions(graph);
    std::map<TensorId, Hybrid> hybrids = join_hybrids(graph);
    drop_idle_taps(graph);
    for (size_t i = 0; i < graph.pixel_conventions.size(); ++i) {
      if (!graph.pixel_conventions[i].bgr) continue;
      result.notes.push_back(fmt::format("input '{}' takes BGR, which TFLite's metadata cannot say",
                                         printable(graph.tensors[graph.inputs[i]].name)));
    }

    lite::Translation to(graph, std::move(hybrids));
    for (const TensorId id : graph.inputs) {
      to.model.inputs.push_back(to.model.add({to.kind_of(graph.tensors[id])}));
      to.define(id, to.model.inputs.back());
    }
    lite::Model setup;
    const std::vector<Id> handles = lite::read_states(to, setup);
    lite::write_nodes(to);
    importing::must(to.losses.check("TFLite"));
    lite::add_outputs(to);
    for (size_t i = 0; i < handles.size(); ++i) {
      const State& state = graph.states[i];
      const Id next = to.model.view(to.id_of(state.next), to.kind_of(graph.tensors[state.current]));
      to.model.operations.push_back({"ASSIGN_VARIABLE", {handles[i], next}});
    }

    to.model.guard_against_overwriting();
    result.inexact = to.losses.inexact_layers();
    std::array subgraphs = {std::move(to.model), std::move(setup)};
    result.file = lite::write_file(std::span(subgraphs).first(handles.empty() ? 1 : 2), &graph);
    return result;
  });
}

}  // namespace tegula::exporting
