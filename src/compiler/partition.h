#pragma once

#include <functional>

#include "compiler/pins.h"

namespace tegula {

/// The error is the reason why that backend cannot run the node.
using SupportCheck = std::function<Status(Backend, const Node&)>;

/// Gives each layer to its pin, or else to the first of `backends` that runs all of its nodes, and
/// fills in the partitions and reasons. The error lists every layer that none of them runs.
Status partition(ShapeGroup& group, std::span<const Backend> backends, std::span<const Pin> pins,
                 const SupportCheck& check);

}  // namespace tegula
