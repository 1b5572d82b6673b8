#include "graph/layer_names.h"

#include <algorithm>

#include "base/text.h"

namespace tegula {

std::vector<std::string_view> names_of(const Layer& layer) {
  std::vector<std::string_view> names = {layer.op};
  const std::string_view module = layer.module;
  for (size_t dot = 0; (dot = module.find('.', dot + 1)) != std::string_view::npos;) {
    names.push_back(module.substr(0, dot));
  }
  if (!module.empty()) names.push_back(module);
  if (!layer.node.empty()) names.emplace_back(layer.node);
  names.emplace_back(layer.name);
  return names;
}

Result<std::vector<LayerId>> layers_called(const Graph& graph, std::string_view name) {
  std::vector<LayerId> layers;
  for (LayerId id = 0; id < graph.layers.size(); ++id) {
    if (std::ranges::count(names_of(graph.layers[id]), name) > 0) layers.push_back(id);
  }
  if (!layers.empty()) return layers;
  return fail(Cause::kBadArgument,
              "it has no layer, node, module or operator type '{}'; `tegula inspect` lists them",
              printable(name));
}

}  // namespace tegula
