#include "import/tflite/selection.h"

#include <algorithm>
#include <set>
#include <unordered_set>

#include "import/module_names.h"
#include "import/options.h"
#include "import/tflite/ops/table.h"

namespace tegula::tflite {
namespace {

using Operators = std::vector<const file::Operator*>;

int32_t tensor_named(const ModelFile& model, const std::string& name) {
  const file::Subgraph& graph = model.main_graph();
  const auto count = static_cast<int32_t>(flatbuffers::VectorLength(graph.tensors()));
  for (int32_t index = 0; index < count; ++index) {
    if (ModelFile::tensor_name(graph, index) == name) return index;
  }
  for (const auto& [index, alias] : model.signature().outputs) {
    if (alias == name) return index;
  }
  throw Refusal{no_such_output(name)};
}

void keep_needed(const ModelFile& model, Selection& selection) {
  std::set<int32_t> needed(selection.outputs.begin(), selection.outputs.end());
  std::set<const file::Operator*> kept;
  bool has_variables = false;
  // What writes a variable may follow the outputs, so a second pass picks that up.
  for (const bool takes_writers : {false, true}) {
    for (auto op = selection.operators.rbegin(); op != selection.operators.rend(); ++op) {
      const std::vector<int32_t> outputs = copy_of((*op)->outputs());
      if (!(outputs.empty() && takes_writers && has_variables) &&
          std::ranges::none_of(outputs, [&](int32_t index) { return needed.contains(index); })) {
        continue;
      }
      kept.insert(*op);
      for (const int32_t index : copy_of((*op)->inputs())) needed.insert(index);
      has_variables = has_variables || model.name_of(**op) == "VAR_HANDLE";
    }
  }
  std::erase_if(selection.operators, [&](const file::Operator* op) { return !kept.contains(op); });
  std::erase_if(selection.inputs, [&](int32_t index) { return !needed.contains(index); });
}

Shape subgraphs_called_by(const file::Operator& op) {
  if (const auto* loop = op.options_as_WhileOptions()) return {loop->condition(), loop->body()};
  if (const auto* branch = op.options_as_IfOptions())
    return {branch->then_subgraph(), branch->else_subgraph()};
  if (const auto* once = op.options_as_CallOnceOptions()) return {once->subgraph()};
  if (const auto* composite = op.more_options_as_CompositeOptions()) return {composite->subgraph()};
  return {};
}

// Adds each that is not supported, with its version, among the operator and those that it calls.
void find_unsupported(const ModelFile& model, const file::Operator& first, std::set<int64_t>& seen,
                      std::set<std::string>& unsupported) {
  for (Operators waiting = {&first}; !waiting.empty();) {
    const file::Operator& op = *waiting.back();
    waiting.pop_back();
    const std::string name = model.name_of(op);
    if (name == "edgetpu-custom-op")
      refuse("it is already compiled for Edge TPU ({}); pass the original model", name);
    if (const file::OperatorCode& code = model.code_of(op); !lowerings().contains(name)) {
      const bool is_custom = copy_of(code.custom_name()) == name;
      unsupported.insert(is_custom ? "custom operator " + name
                                   : fmt::format("{} (version {})", name, code.version()));
    }
    for (const int64_t subgraph : subgraphs_called_by(op)) {
      if (!seen.insert(subgraph).second) continue;
      for (const file::Operator* inner : operators_of(model.subgraph(subgraph)))
        waiting.push_back(inner);
    }
  }
}

}  // namespace

Operators operators_of(const file::Subgraph& graph) {
  if (graph.operators() == nullptr) return {};
  return {graph.operators()->begin(), graph.operators()->end()};
}

Layer layer_of(const ModelFile& model, const file::Subgraph& graph, const file::Operator& op,
               size_t position) {
  Layer layer{.op = model.name_of(op)};
  layer.name = flatbuffers::VectorLength(op.outputs()) > 0
                   ? ModelFile::tensor_name(graph, op.outputs()->Get(0))
                   : fmt::format("{}_{}", layer.op, position);
  layer.module = importing::module_in_tensor_name(layer.name);
  return layer;
}

Selection select_operators(const ModelFile& model, const std::vector<std::string>& outputs) {
  const file::Subgraph& graph = model.main_graph();
  Selection selection{copy_of(graph.inputs()), operators_of(graph), copy_of(graph.outputs())};
  if (!outputs.empty()) {
    selection.outputs.clear();
    for (const std::string& name : outputs) selection.outputs.push_back(tensor_named(model, name));
    keep_needed(model, selection);
  }
  std::set<int64_t> seen;
  for (const file::Operator* op : selection.operators) {
    std::set<std::string> own;
    find_unsupported(model, *op, seen, own);
    if (!own.empty()) selection.unsupported[op] = std::move(own);
  }
  return selection;
}

}  // namespace tegula::tflite
