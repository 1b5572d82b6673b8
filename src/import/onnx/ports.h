#pragma once

// A model's inputs and outputs, at the sizes that the user gives.

#include "import/onnx/model.h"
#include "import/options.h"

namespace tegula::onnx {

/// Refuses a type that no port can have. `side` is "input" or "output".
DType type_of(std::string_view side, const Port& port);

/// The inputs that a graph still needs once it is cut short.
std::vector<Port> inputs_for(const Subgraph& graph, std::span<const SourceNode* const> nodes,
                             const std::vector<std::string>& outputs);

/// A free size follows one of the same name that is given, and a free batch is otherwise 1. Any
/// other stays negative.
std::vector<Tensor> settled(const std::vector<Port>& inputs, const ShapeSet& shapes);

/// ONNX's number for the type that an output leaves in. It is float32's if the file does not say,
/// and the output then keeps any other that every backend has.
int32_t output_code(const Subgraph& graph, const std::string& name);

DeclaredPorts declared_ports(const Subgraph& graph, const std::vector<Port>& inputs,
                             const std::vector<std::string>& outputs, const ShapeSet& shapes);

}  // namespace tegula::onnx
