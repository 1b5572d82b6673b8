#pragma once

#include "backends/ethos/compile/schedule.h"
#include "backends/ethos/program.h"

namespace tegula::ethos {

/// Gives everything its address. Weights are fetched ahead into what the schedule leaves free of
/// the arena.
Program emit(const Target& target, const Network& network, const Schedule& schedule);

}  // namespace tegula::ethos
