#include "import/onnx/translate.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "import/onnx/scope.h"
#include "import/onnx/selection.h"
#include "import/onnx/tensors.h"

namespace tegula::onnx {
namespace {

DType type_of(std::string_view side, const Port& port) {
  return concerning(fmt::format("{} '{}'", side, printable(port.name)),
                    [&] { return exact_type(port.type); });
}

// Nothing if an input's rank is not known.
std::optional<DeclaredPorts> declared_ports(const Subgraph& graph, const std::vector<Port>& inputs,
                                            std::span<const std::optional<Shape>> given,
                                            const std::vector<std::string>& outputs) {
  DeclaredPorts ports;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const std::optional<Shape>& shape = given[i] ? given[i] : inputs[i].shape;
    if (!shape) return std::nullopt;
    ports.add(ports.graph.inputs, {inputs[i].name, type_of("input", inputs[i]), *shape},
              inputs[i].symbols);
  }
  if (!std::ranges::all_of(outputs,
                           [&](const auto& name) { return graph.typed_outputs.contains(name); }))
    return ports;
  for (const std::string& name : outputs) {
    const Port& port = graph.typed_outputs.at(name);
    ports.add(ports.graph.outputs, {name, type_of("output", port), port.shape.value_or(Shape())},
              port.symbols);
  }
  return ports;
}

// A free size follows one of the same name that is given, and a free batch is otherwise 1.
std::vector<Tensor> settled(const Subgraph& graph, const std::vector<Port>& ports,
                            const std::vector<std::string>& outputs, const ImportOptions& options) {
  std::vector<Tensor> inputs;
  for (const Port& port : ports)
    inputs.push_back({port.name, type_of("input", port), port.shape.value_or(kAnyShape)});
  const auto given = must(shapes_by_input(inputs, options.shapes));
  ByName<int64_t> sizes;
  for (size_t i = 0; i < ports.size(); ++i) {
    for (size_t axis = 0; given[i] && axis < ports[i].symbols.size(); ++axis) {
      sizes.emplace(ports[i].symbols[axis], (*given[i])[axis]);
    }
  }
  for (const Port& port : ports) {
    if (!port.symbols.empty()) sizes.emplace(port.symbols[0], 1);
  }
  for (const char* unnamed : {"", "?", "None", "-1"}) sizes.erase(unnamed);
  for (size_t i = 0; i < ports.size(); ++i) {
    Shape& shape = inputs[i].shape = given[i].value_or(inputs[i].shape);
    for (size_t axis = 0; axis < ports[i].symbols.size(); ++axis) {
      const auto known = sizes.find(ports[i].symbols[axis]);
      if (shape[axis] < 0) shape[axis] = known != sizes.end() ? known->second : axis == 0 ? 1 : -1;
    }
    if (std::ranges::any_of(shape, [](int64_t size) { return size < 0; })) {
      if (options.unsized != nullptr)
        *options.unsized = declared_ports(graph, ports, given, outputs);
      throw Refusal{ask_for_shape(ports[i].name, shape)};
    }
  }
  return inputs;
}

// The inputs that a graph still needs once it is cut short.
std::vector<Port> inputs_for(const Subgraph& graph, std::span<const SourceNode* const> nodes,
                             const std::vector<std::string>& outputs) {
  std::set<std::string> read(outputs.begin(), outputs.end());
  std::set<std::string> known;
  for (const SourceNode* node : nodes) {
    for (std::string& name : names_read_by(*node)) read.insert(std::move(name));
    known.insert(node->outputs.begin(), node->outputs.end());
  }
  std::vector<Port> inputs = graph.inputs;
  std::erase_if(inputs, [&](const Port& port) { return !read.contains(port.name); });
  for (const Port& port : inputs) known.insert(port.name);
  for (const std::string& name : outputs) {
    if (!known.contains(name) && !graph.constants.contains(name))
      throw Refusal{no_such_output(name)};
  }
  return inputs;
}

class Exports {
 public:
  Exports(const Subgraph& graph, Scope& scope, Assembler& assembler)
      : graph_(graph), scope_(scope), assembler_(assembler) {}

  void add(const std::string& name) {
    if (const auto port = graph_.typed_outputs.find(name); port != graph_.typed_outputs.end())
      type_of("output", port->second);
    // An output whose type the file does not give, as where a model is cut short, may be a float64.
    const Value own = scope_.operand(name).value();
    const Value value = own.is_float64 ? cast(own, kind(DType::kFloat32)) : own;
    Value declared = empty(value, {});
    declared.name = name;
    const bool is_ready = value.assembler != nullptr && value.name == name &&
                          !assembler_.is_new(value) && value.source_axes.empty();
    values[name] = is_ready ? value : assembler_.computed(value, declared);
  }

  ByName<Value> values;

 private:
  const Subgraph& graph_;
  Scope& scope_;
  Assembler& assembler_;
};

}  // namespace

Graph translate(const Model& model, const Lowerings& table, const ImportOptions& options) {
  const bool is_cut = !options.outputs.empty();
  const std::vector<std::string>& outputs = is_cut ? options.outputs : model.graph.outputs;
  const NeededNodes needed(model.graph, outputs);
  const std::vector<const SourceNode*>& nodes = needed.nodes;
  const std::vector<Port> ports =
      is_cut ? inputs_for(model.graph, nodes, outputs) : model.graph.inputs;
  check_support(model, table, nodes);

  Translation translation{model, table, options.size_trace};
  Assembler& assembler = translation.assembler;
  Scope scope(translation, model.graph, needed);
  for (const Tensor& input : settled(model.graph, ports, outputs, options))
    scope.set(input.name, inheriting(assembler.input({input}), {}));

  Exports exports(model.graph, scope, assembler);
  const std::set<std::string> wanted(outputs.begin(), outputs.end());
  for (const SourceNode* node : nodes) {
    const auto first =
        std::ranges::find_if(node->outputs, [](const auto& name) { return !name.empty(); });
    const Layer layer{first != node->outputs.end() ? *first : node->op, node->op};
    assembler.begin_layer(layer.name, layer.op,
                          is_one_of<std::string_view>(
                              layer.op, {"ConvInteger", "MatMulInteger", "DynamicQuantizeLinear"}));
    concerning(describe(layer), [&] {
      scope.run(*node);
      for (const std::string& name : node->outputs) {
        if (wanted.contains(name)) exports.add(name);
      }
    });
    // Arithmetic on shapes and weights is no part of a run.
    if (!scope.operand(layer.name).is_computed()) assembler.forget_idle_layer();
  }

  std::vector<Value> results;
  for (const std::string& name : outputs) {
    if (!exports.values.contains(name)) {
      assembler.begin_layer(name, "Identity");
      exports.add(name);
    }
    results.push_back(exports.values.at(name));
  }
  Graph graph = std::move(assembler).build(results);
  set_input_scales(graph, translation.scaled_reads);
  graph.has_free_batch = std::ranges::any_of(ports, [](const Port& port) {
    return !port.shape || (!port.shape->empty() && port.shape->front() < 0);
  });
  return graph;
}

}  // namespace tegula::onnx
