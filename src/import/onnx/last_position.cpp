#include "import/onnx/last_position.h"

#include <algorithm>

#include "import/onnx/operator.h"
#include "import/onnx/scope.h"

namespace tegula::onnx {
namespace {

// The input that the node works on position by position, with constants alone.
std::string* input_by_positions(const Subgraph& graph, SourceNode& node) {
  const auto is_constant = [&](size_t i, int64_t most_rank) {
    if (i >= node.inputs.size()) return false;
    if (const auto stored = graph.constants.find(node.inputs[i]); stored != graph.constants.end())
      return stored->second.decode().rank() <= most_rank;
    // Tied weights are often the transposed embeddings.
    return std::ranges::any_of(graph.nodes, [&](const SourceNode& maker) {
      if (std::ranges::count(maker.outputs, node.inputs[i]) == 0) return false;
      if (maker.op == "Constant" && maker.attributes.contains("value")) {
        const std::optional<Initializer>& value = maker.attributes.at("value").tensor;
        return value && value->decode().rank() <= most_rank;
      }
      return is_one_of<std::string_view>(maker.op, {"DequantizeLinear", "Transpose"}) &&
             !maker.inputs.empty() && graph.constants.contains(maker.inputs[0]) &&
             graph.constants.at(maker.inputs[0]).decode().rank() <= most_rank;
    });
  };
  const std::string name = node.full_name();
  if (node.inputs.empty()) return nullptr;
  if (is_one_of<std::string_view>(name,
                                  {"Cast", "Identity", "Tanh", "com.microsoft.MatMulNBits"}) ||
      (name == "MatMul" && is_constant(1, 2) && !is_constant(1, 1)))
    return node.inputs.data();
  if (!is_one_of<std::string_view>(name, {"Add", "Div", "Mul", "Sub"}) || node.inputs.size() != 2)
    return nullptr;
  return is_constant(1, 1) ? node.inputs.data() : is_constant(0, 1) ? &node.inputs[1] : nullptr;
}

void cut_to_last(Subgraph& graph, const std::string& output) {
  const NeededNodes needed(graph, graph.outputs);
  const auto maker_of = [&](const std::string& name) {
    return std::ranges::find_if(graph.nodes, [&](const SourceNode& node) {
      return std::ranges::count(node.outputs, name) > 0;
    });
  };
  std::string* read = nullptr;
  for (std::string name = output; needed.readers_of(name).size() <= 1; name = *read) {
    const auto maker = maker_of(name);
    std::string* const input =
        maker != graph.nodes.end() ? input_by_positions(graph, *maker) : nullptr;
    if (input == nullptr) break;
    read = input;
  }
  SourceNode slice{
      .op = "Slice",
      .attributes = {
          {"starts", setting({-1})}, {"ends", setting({INT64_MAX})}, {"axes", setting({-2})}}};
  if (read != nullptr) {
    slice.inputs = {*read};
    slice.outputs = {* read = output + " (last position)"};
  } else {
    slice.inputs = {output + " (all positions)"};
    slice.outputs = {output};
    for (SourceNode& node : graph.nodes) {
      std::ranges::replace(node.inputs, output, slice.inputs[0]);
      std::ranges::replace(node.outputs, output, slice.inputs[0]);
    }
  }
  graph.nodes.push_back(std::move(slice));
}

}  // namespace

void keep_last_position(Subgraph& graph, const std::vector<std::string>& outputs) {
  bool has_any = false;
  for (const std::string& name : outputs) {
    const auto port = graph.typed_outputs.find(name);
    if (port == graph.typed_outputs.end() || port->second.shape.value_or(Shape()).size() != 3)
      continue;
    has_any = true;
    cut_to_last(graph, name);
    (*port->second.shape)[1] = 1;
    if (port->second.symbols.size() > 1) port->second.symbols[1].clear();
  }
  if (has_any) return;
  throw Refusal{
      {"no output is declared as [batch, length, size]; leave out " TG_OPTION("last-position"),
       Cause::kBadArgument}};
}

}  // namespace tegula::onnx
