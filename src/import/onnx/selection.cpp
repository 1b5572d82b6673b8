#include "import/onnx/selection.h"

#include <algorithm>
#include <queue>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "base/text.h"
#include "import/options.h"

namespace tegula::onnx {
namespace {

std::set<std::string> unknown_attributes(const SourceNode& node, const Lowering& lowering) {
  std::set<std::string> unknown;
  const std::vector<std::string> known =
      node.attributes.empty() ? std::vector<std::string>() : split(lowering.attributes, ' ');
  for (const auto& attribute : node.attributes) {
    if (std::ranges::count(known, attribute.first) == 0)
      unknown.insert(fmt::format("{} with attribute '{}'", node.full_name(), attribute.first));
  }
  return unknown;
}

using Findings = std::map<const Subgraph*, std::set<std::string>>;

// A graph that calls itself, or lies too deep, is refused when it is lowered.
std::set<std::string> unsupported_below(const Model& model, const Lowerings& table,
                                        const SourceNode& node, Findings& known, int depth) {
  std::set<std::string> found;
  const auto enter = [&](const Subgraph* graph) {
    if (graph == nullptr || depth > kMostNestedCalls) return;
    const auto [entry, is_new] = known.try_emplace(graph);
    for (size_t i = 0; is_new && i < graph->nodes.size(); ++i)
      entry->second.merge(unsupported_below(model, table, graph->nodes[i], known, depth + 1));
    Budget::spend(std::ssize(entry->second), kOperandWork);
    found.insert(entry->second.begin(), entry->second.end());
  };
  for (const auto& attribute : node.attributes) enter(attribute.second.graph.get());
  const std::string name = node.full_name();
  if (const auto function = model.functions.find(name); function != model.functions.end()) {
    enter(&function->second);
  } else if (const auto lowering = table.find(name); lowering == table.end()) {
    found.insert(name);
  } else {
    found.merge(unknown_attributes(node, lowering->second));
  }
  return found;
}

}  // namespace

std::vector<std::string> names_read_by(const SourceNode& node) {
  std::vector<std::string> names = node.inputs;
  for (const auto& attribute : node.attributes) {
    const Subgraph* graph = attribute.second.graph.get();
    if (graph == nullptr) continue;
    std::set<std::string> read(graph->outputs.begin(), graph->outputs.end());
    for (const SourceNode& inner : graph->nodes) {
      for (std::string& name : names_read_by(inner)) read.insert(std::move(name));
    }
    for (const Port& input : graph->inputs) read.erase(input.name);
    for (const auto& constant : graph->constants) read.erase(constant.first);
    for (const SourceNode& inner : graph->nodes) {
      for (const std::string& name : inner.outputs) read.erase(name);
    }
    names.insert(names.end(), read.begin(), read.end());
  }
  std::erase(names, "");
  return names;
}

std::vector<const SourceNode*> needed_nodes(const Subgraph& graph,
                                            const std::vector<std::string>& outputs) {
  std::unordered_map<std::string_view, const SourceNode*> makers(graph.nodes.size());
  for (const SourceNode& node : graph.nodes) {
    for (const std::string& name : node.outputs) makers[name] = &node;
  }
  struct Links {
    int64_t unmet = 0;
    std::vector<const SourceNode*> readers;
  };
  std::unordered_map<const SourceNode*, Links> needed(graph.nodes.size());
  std::vector<const SourceNode*> waiting;
  const auto need = [&](const std::vector<std::string>& names, const SourceNode* reader) {
    for (const std::string& name : names) {
      const auto maker = makers.find(name);
      if (maker == makers.end()) continue;
      if (needed.try_emplace(maker->second).second) waiting.push_back(maker->second);
      if (reader == nullptr) continue;
      needed[maker->second].readers.push_back(reader);
      ++needed[reader].unmet;
    }
  };
  need(outputs, nullptr);
  while (!waiting.empty()) {
    const SourceNode* node = waiting.back();
    waiting.pop_back();
    need(names_read_by(*node), node);
  }

  std::priority_queue<const SourceNode*, std::vector<const SourceNode*>, std::greater<>> ready;
  for (const auto& [node, links] : needed) {
    if (links.unmet == 0) ready.push(node);
  }
  std::vector<const SourceNode*> order;
  while (!ready.empty()) {
    order.push_back(ready.top());
    ready.pop();
    for (const SourceNode* reader : needed[order.back()].readers) {
      if (--needed[reader].unmet == 0) ready.push(reader);
    }
  }
  if (order.size() != needed.size()) refuse("its operators read each other's results in a circle");
  return order;
}

std::set<std::string> unsupported_in(const Model& model, const Lowerings& table,
                                     const SourceNode& node, Findings& known) {
  return unsupported_below(model, table, node, known, 0);
}

Layer layer_of(const SourceNode& node) {
  const auto first =
      std::ranges::find_if(node.outputs, [](const auto& name) { return !name.empty(); });
  const std::string& name = first != node.outputs.end() ? *first : node.op;
  return {.name = name,
          .op = node.op,
          .has_dynamic_scales = is_one_of<std::string_view>(
              node.op, {"ConvInteger", "MatMulInteger", "DynamicQuantizeLinear"}),
          .node = node.name != name ? node.name : "",
          .module = node.module};
}

}  // namespace tegula::onnx
