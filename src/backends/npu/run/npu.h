#pragma once

#include "backends/executable.h"
#include "backends/npu/run/card.h"
#include "package/package.h"

namespace tegula::npu {

/// What each context needs on the card: the program's scratch, and a copy of its border.
int64_t device_scratch_bytes(const Graph& graph, const Border& border, const NpuProgram& program);

/// Uploads the program. The graph only gives the sizes of the border's tensors. It, the program,
/// the card and the uploaded filter must outlive the result.
Result<std::unique_ptr<Executable>> load(const Graph& graph, Border border,
                                         const NpuProgram& program, Card& card,
                                         const Block& filter);

}  // namespace tegula::npu
