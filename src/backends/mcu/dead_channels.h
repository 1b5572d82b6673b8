#pragma once

#include <map>

#include "package/package.h"

namespace tegula::mcu {

/// By tensor that has lost channels: which of its original ones it still has.
using KeptChannels = std::map<TensorId, std::vector<bool>>;

/// Removes the channels between integer convolutions that no input can change, or that nothing
/// reads. Training leaves many in some models. Every node and tensor keeps its index, and every
/// output its bytes. Only the nodes that `is_own` marks are changed.
KeptChannels remove_dead_channels(Graph& graph, const std::vector<bool>& is_own);

}  // namespace tegula::mcu
