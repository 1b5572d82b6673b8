#pragma once

#include "backends/host_executable.h"

namespace tegula::cpu {

/// Fails if TEGULA_ISA names an instruction set that this processor lacks.
Status check_instruction_set();

/// The error says why the node cannot run here.
Status check(const Graph& graph, const Node& node);

/// For the nodes of this graph that passed `check`. It packs their weights. Making it reads the
/// whole graph, so partitions share one.
PrepareKernel preparer(const Graph& whole);

HostProgram load(const Graph& graph, Interval nodes, std::span<const int64_t> last_uses,
                 const PrepareKernel& prepare, WeightStore& store);

}  // namespace tegula::cpu
