#pragma once

#include "compiler/pins.h"

namespace tegula {

/// Places each layer on the first of `backends` that takes it, and compiles the partitions. The
/// same arguments, on a machine with the same devices, give the same package. Each graph becomes a
/// shape group, and has been through the passes.
Result<Package> place_and_compile(std::vector<Graph> graphs, BackendList backends, NpuTarget target,
                                  std::span<const Pin> pins);

/// The same for graphs that have not: it runs those that keep every byte.
Result<Package> compile(std::vector<Graph> graphs, const BackendList& backends,
                        const NpuTarget& target, std::span<const Pin> pins = {});

}  // namespace tegula
