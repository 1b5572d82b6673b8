#pragma once

#include <map>

#include "backends/backend_compiler.h"
#include "compiler/pins.h"

namespace tegula {

using PartitionCompilers = std::map<const Backend*, std::unique_ptr<PartitionCompiler>>;

/// Gives each layer to its pin, or else to the first of `backends` that runs all of its nodes, and
/// fills in the partitions and reasons. The error lists every layer that none of them runs.
Status partition(ShapeGroup& group, BackendSpan backends, std::span<const Pin> pins,
                 const PartitionCompilers& compilers);

}  // namespace tegula
