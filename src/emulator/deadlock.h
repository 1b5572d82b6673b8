#pragma once

#include "emulator/array.h"

namespace tegula::emulator {

/// Describes the chain of waits that starts at a stuck channel, with one line per channel or core.
std::string trace_deadlock(Array& array, const Channel& stuck);

}  // namespace tegula::emulator
