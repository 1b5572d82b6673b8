#pragma once

#include "package/package.h"

namespace tegula {

/// From text such as "CONV_2D=npu".
Result<Pin> parse_pin(std::string_view text);

/// Per layer, null for one that has none. The narrowest of a layer's names decides, and a later pin
/// of a name beats an earlier.
Result<BackendList> pins_by_layer(const Graph& graph, std::span<const Pin> pins);

/// For stored pins, whose layers a later rewriting may have removed.
void drop_pins_of_removed_layers(std::vector<Pin>& pins, const Graph& graph);

}  // namespace tegula
