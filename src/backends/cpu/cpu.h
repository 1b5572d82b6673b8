#pragma once

#include "backends/host_executable.h"

namespace tegula::cpu {

/// Fails if TEGULA_ISA names an instruction set that this processor lacks.
Status check_instruction_set();

/// The error says why the node cannot run here.
Status check(const Graph& graph, const Node& node);

/// For the nodes of this graph that passed `check`. It packs their weights.
PrepareKernel preparer(const Graph& graph);

}  // namespace tegula::cpu
