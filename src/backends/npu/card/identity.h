#pragma once

#include "base/bytes.h"
#include "target/target.h"

namespace tegula::aot {

/// The `arch_build` blob: what a card's first registers hold, and then the target's name.
std::vector<uint8_t> arch_build_of(const Target& target);

}  // namespace tegula::aot
