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

// Adds what is not supported in the operator, and in those that it calls.
void find_unsupported(const Model& model, const Lowerings& table, const SourceNode& first,
                      std::set<const Subgraph*>& seen, std::set<std::string>& unsupported) {
  for (std::vector waiting = {&first}; !waiting.empty();) {
    const SourceNode& node = *waiting.back();
    waiting.pop_back();
    const auto enter = [&](const Subgraph* graph) {
      if (graph == nullptr || !seen.insert(graph).second) return;
      for (const SourceNode& inner : graph->nodes) waiting.push_back(&inner);
    };
    for (const auto& attribute : node.attributes) enter(attribute.second.graph.get());
    const std::string name = node.full_name();
    if (const auto function = model.functions.find(name); function != model.functions.end()) {
      enter(&function->second);
    } else if (const auto lowering = table.find(name); lowering == table.end()) {
      unsupported.insert(name);
    } else {
      const std::vector<std::string> known = split(lowering->second.attributes, ' ');
      for (const auto& attribute : node.attributes) {
        if (std::ranges::count(known, attribute.first) > 0) continue;
        unsupported.insert(fmt::format("{} with attribute '{}'", name, attribute.first));
      }
    }
  }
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

void check_support(const Model& model, const Lowerings& table,
                   std::span<const SourceNode* const> nodes) {
  std::set<std::string> unsupported;
  std::set<const Subgraph*> seen;
  std::unordered_set<std::string_view> computed(nodes.size());
  std::vector<std::string> cut;  // What the first unsupported operator reads from earlier ones.
  for (const SourceNode* node : nodes) {
    const bool all_were_supported = unsupported.empty();
    find_unsupported(model, table, *node, seen, unsupported);
    if (!all_were_supported) continue;
    for (const std::string& name : node->inputs) {
      if (!unsupported.empty() && computed.erase(name) > 0) cut.push_back(name);
    }
    computed.insert(node->outputs.begin(), node->outputs.end());
  }
  if (!unsupported.empty()) {
    throw Refusal{unsupported_operators({unsupported.begin(), unsupported.end()}, cut)};
  }
}

}  // namespace tegula::onnx
