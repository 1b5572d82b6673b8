#pragma once

#include "base/bytes.h"
#include "target/target.h"

namespace tegula::aot {

/// As in "tegula 0.1.0". Blobs run only on a card of the same build.
std::string_view build_version();

/// The `arch_build` blob: what a card's first registers hold, and then the target's name.
std::vector<uint8_t> arch_build_of(const Target& target);

}  // namespace tegula::aot
