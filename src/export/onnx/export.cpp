#include "export/export.h"

#include "base/overloaded.h"
#include "base/text.h"
#include "export/onnx/file.h"
#include "export/onnx/translation.h"
#include "export/simplify.h"
#include "graph/composites.h"
#include "graph/port_name.h"

namespace tegula::exporting {
namespace onnx {
namespace {

Held write_moves(Translation& to, const Node& node, StridedCopy op) {
  const Shape order = to.order_for(node);
  // With its result in this order, the copy reorders nothing.
  const Shape result_order = permuted(inverse_order(op.source_axes), order);
  std::vector<Id> inputs;
  for (const TensorId id : node.inputs)
    inputs.push_back(
        to.model.relabelled(to.arranged(id, order), Translation::kind_of(to.graph.output(node))));
  if (op.fill && to.graph.output(node).is_unsigned) *op.fill ^= 128;
  return {write_copy(to.model, with_axes(op, result_order, order), inputs), result_order};
}

Held write_node(Translation& to, const Node& node) {
  return std::visit(
      Overloaded{[&](const Reshape& op) { return to.reshaped(node.inputs[0], op.shape); },
                 [&](const StridedCopy& op) { return write_moves(to, node, op); },
                 [&](const auto& op) -> Held {
                   if constexpr (requires { write(to, node, op); }) return write(to, node, op);
                   refuse("{}", why_inexpressible(node.op));
                 }},
      node.op);
}

Held write_upsampling(Translation& to, const Upsampling& upsampling) {
  const Shape shape = permuted(to.graph.tensors[upsampling.output].shape, channels_first());
  return {to.model.move("Resize",
                        {to.arranged(upsampling.input, channels_first()), kNoTensor, kNoTensor,
                         to.model.integers(shape)},
                        shape),
          channels_first()};
}

Held write_layer_norm(Translation& to, const Composite& norm) {
  const Tensor& output = to.graph.tensors[norm.output];
  Shape row = to.graph.tensors[norm.inputs[1]].shape;
  row.erase(row.begin(), std::ranges::find_if(row, [](int64_t size) { return size != 1; }));
  std::vector operands = {to.natural(norm.inputs[0])};
  for (const TensorId id : std::span(norm.inputs).subspan(1))
    operands.push_back(to.model.reshape(to.natural(id), row));
  return {to.model.apply(
              "LayerNormalization", operands, output,
              {{"axis", -std::ssize(row)}, {"epsilon", std::get<Normalization>(norm.op).epsilon}}),
          natural_order(output.shape.size())};
}

void write_nodes(Translation& to) {
  const Graph& graph = to.graph;
  const std::map<int64_t, Upsampling> upsamplings = find_upsamplings(graph);
  std::map<int64_t, const Composite*> norms;
  for (const Composite& composite : graph.composites) {
    const auto* op = std::get_if<Normalization>(&composite.op);
    if (op != nullptr && op->subtracts_mean) norms[composite.nodes.begin] = &composite;
  }
  for (int64_t i = 0; i < std::ssize(graph.nodes); ++i) {
    const Node& node = graph.nodes[i];
    to.model.scope = graph.layers[node.layer].name;
    if (const auto found = upsamplings.find(i); found != upsamplings.end()) {
      to.define(found->second.output, write_upsampling(to, found->second));
      i = found->second.nodes.end - 1;
    } else if (norms.contains(i)) {
      to.define(norms[i]->output, write_layer_norm(to, *norms[i]));
      i = norms[i]->nodes.end - 1;
    } else if (!to.losses.attempt(node.layer,
                                  [&] { to.define(node.outputs[0], write_node(to, node)); })) {
      for (const TensorId id : node.outputs)
        to.define(id, {to.model.add({Translation::kind_of(graph.tensors[id])}),
                       natural_order(graph.tensors[id].shape.size())});
    }
  }
}

void add_input(Translation& to, TensorId port, const std::string& name) {
  Tensor kind = Translation::kind_of(to.graph.tensors[port]);
  kind.name = name;
  to.model.inputs.push_back(to.model.add({kind}));
  to.define(port, {to.model.inputs.back(), natural_order(kind.shape.size())});
}

void add_output(Translation& to, TensorId port, const std::string& name) {
  Model& model = to.model;
  Id id = to.natural(port);
  if (model[id].is_constant() ||
      std::ranges::count(model.inputs, id) + std::ranges::count(model.outputs, id) > 0)
    id = model.unary("Identity", id);
  model.tensors[id].name = name;
  model.outputs.push_back(id);
}

}  // namespace
}  // namespace onnx

Result<Exported> to_onnx(Graph graph) {
  return importing::catching([&] {
    Exported result{.input_axes = std::vector<Shape>(graph.inputs.size()),
                    .output_axes = std::vector<Shape>(graph.outputs.size())};
    std::map<TensorId, Hybrid> hybrids = join_hybrids(graph);
    locate_composites(graph);
    onnx::Translation to(graph, std::move(hybrids));
    for (const TensorId id : graph.inputs) onnx::add_input(to, id, port_name(graph.tensors[id]));
    for (const State& state : graph.states) onnx::add_input(to, state.current, state.name);
    onnx::write_nodes(to);
    importing::must(to.losses.check("ONNX"));
    for (const TensorId id : graph.outputs) onnx::add_output(to, id, port_name(graph.tensors[id]));
    for (const State& state : graph.states) onnx::add_output(to, state.next, state.name + ":next");

    result.inexact = to.losses.inexact_layers();
    result.file = onnx::write_file(to.model, graph.metadata);
    for (size_t i = 0; i < graph.states.size(); ++i) {
      const bool starts_at_zero = std::ranges::count(graph.states[i].initial.span(), 0) ==
                                  std::ssize(graph.states[i].initial);
      result.notes.push_back(
          fmt::format("ONNX has no state: give input '{}' what output '{}' had in the run before, "
                      "and {} at first",
                      printable(to.model[to.model.inputs[graph.inputs.size() + i]].name),
                      printable(to.model[to.model.outputs[graph.outputs.size() + i]].name),
                      starts_at_zero ? "zeros" : "the source model's first value"));
    }
    return result;
  });
}

}  // namespace tegula::exporting
