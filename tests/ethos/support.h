#pragma once

#include "backends/ethos/program.h"
#include "backends/ethos/target.h"
#include "ethos/checks.h"
#include "support/harness.h"

namespace tegula::testing {

inline const Backend* const kEthos = &ethos::run_half();

/// On that chip, and what it refuses on the processor.
Result<Package> compile_for_chip(Graph graph, const ethos::Chip& chip,
                                 std::optional<int64_t> arena_limit = {});

/// Every fourth is in int16.
Graph random_integer_graph(uint32_t seed, int64_t most_elements);

/// Those that tegula compiled, in the first shape group.
std::vector<ethos::Program> programs_of(const Package& package);
int64_t scratch_bytes_of(const ethos::Program& program);
ethos::RegionSizes region_sizes_of(const ethos::Program& program);

/// The seed chooses their number, their spread, how many are zero and how many values they take.
std::vector<int16_t> random_weights(uint32_t seed);

}  // namespace tegula::testing
