#include "import/onnx/ports.h"

#include <algorithm>

#include "base/text.h"
#include "import/onnx/selection.h"
#include "import/onnx/tensors.h"

namespace tegula::onnx {
namespace {

std::vector<Tensor> as_declared(const std::vector<Port>& inputs) {
  std::vector<Tensor> tensors;
  for (const Port& port : inputs)
    tensors.push_back({port.name, type_of("input", port), port.shape.value_or(kAnyShape)});
  return tensors;
}

}  // namespace

DType type_of(std::string_view side, const Port& port) {
  return concerning(fmt::format("{} '{}'", side, printable(port.name)),
                    [&] { return exact_type(port.type); });
}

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

std::vector<Tensor> settled(const std::vector<Port>& inputs, const ShapeSet& shapes) {
  std::vector<Tensor> tensors = as_declared(inputs);
  const auto given = must(shapes_by_input(tensors, shapes));
  ByName<int64_t> sizes;
  for (size_t i = 0; i < inputs.size(); ++i) {
    for (size_t axis = 0; given[i] && axis < inputs[i].symbols.size(); ++axis)
      sizes.emplace(inputs[i].symbols[axis], (*given[i])[axis]);
  }
  for (const Port& port : inputs) {
    if (!port.symbols.empty()) sizes.emplace(port.symbols[0], 1);
  }
  for (const char* unnamed : {"", "?", "None", "-1"}) sizes.erase(unnamed);
  for (size_t i = 0; i < inputs.size(); ++i) {
    Shape& shape = tensors[i].shape = given[i].value_or(tensors[i].shape);
    for (size_t axis = 0; axis < inputs[i].symbols.size(); ++axis) {
      const auto known = sizes.find(inputs[i].symbols[axis]);
      if (shape[axis] < 0) shape[axis] = known != sizes.end() ? known->second : axis == 0 ? 1 : -1;
    }
  }
  return tensors;
}

int32_t output_code(const Subgraph& graph, const std::string& name) {
  const auto port = graph.typed_outputs.find(name);
  if (port == graph.typed_outputs.end()) return kFloatCode;
  type_of("output", port->second);
  return port->second.type;
}

DeclaredPorts declared_ports(const Subgraph& graph, const std::vector<Port>& inputs,
                             const std::vector<std::string>& outputs, const ShapeSet& shapes) {
  DeclaredPorts ports;
  std::vector<Tensor> tensors = as_declared(inputs);
  const auto given = must(shapes_by_input(tensors, shapes));
  for (size_t i = 0; i < inputs.size(); ++i) {
    tensors[i].shape = given[i].value_or(tensors[i].shape);
    ports.add(ports.graph.inputs, tensors[i], inputs[i].symbols);
  }
  for (const Tensor& input : settled(inputs, shapes)) ports.default_shapes.push_back(input.shape);
  for (const std::string& name : outputs) {
    const ByName<Port>& typed =
        graph.typed_outputs.contains(name) ? graph.typed_outputs : graph.typed_results;
    const Port port = typed.contains(name) ? typed.at(name) : Port{name, kFloatCode};
    const DType type = graph.typed_outputs.contains(name) ? type_of("output", port)
                       : port.type == kDoubleCode         ? DType::kFloat32
                                                          : wide_kind(port.type).type;
    ports.add(ports.graph.outputs, {name, type, port.shape.value_or(kAnyShape)}, port.symbols);
  }
  return ports;
}

}  // namespace tegula::onnx
