#include "compiler/pins.h"

#include <algorithm>
#include <map>
#include <set>

#include "backends/registry/registry.h"
#include "base/text.h"
#include "graph/layer_names.h"

namespace tegula {

// A layer's name may itself hold `=`.
Result<Pin> parse_pin(std::string_view text) {
  const size_t sign = text.rfind('=');
  if (sign == std::string_view::npos) {
    return fail(Cause::kBadArgument,
                "'{}' is not a layer or an operator type with a backend, as in CONV_2D=npu",
                printable(text));
  }
  TG_ASSIGN(const Backend* backend, backend_named(text.substr(sign + 1)));
  return Pin{std::string(text.substr(0, sign)), backend};
}

Result<BackendList> pins_by_layer(const Graph& graph, std::span<const Pin> pins) {
  std::map<std::string_view, std::pair<const Backend*, bool>> wanted;
  for (const Pin& pin : pins) wanted[pin.name] = {pin.backend, false};
  BackendList backends(graph.layers.size());
  for (size_t i = 0; i < backends.size(); ++i) {
    for (const std::string_view name : names_of(graph.layers[i])) {
      const auto found = wanted.find(name);
      if (found == wanted.end()) continue;
      backends[i] = found->second.first;
      found->second.second = true;
    }
  }
  for (const auto& [name, pin] : wanted) {
    if (!pin.second) TG_TRY(about(TG_OPTION("place"), layers_called(graph, name)));
  }
  return backends;
}

void drop_pins_of_removed_layers(std::vector<Pin>& pins, const Graph& graph) {
  std::set<std::string_view> known;
  for (const Layer& layer : graph.layers) {
    for (const std::string_view name : names_of(layer)) known.insert(name);
  }
  std::erase_if(pins, [&](const Pin& pin) { return !known.contains(pin.name); });
}

}  // namespace tegula
