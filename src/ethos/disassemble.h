#pragma once

#include <string>

#include "ethos/operation.h"

namespace tegula::ethos {

std::string to_string(const Volume& volume);

/// As in "CONV at word 112".
std::string describe(const Operation& op);

/// One line. An address is a region and an offset, as in 1:0x40.
std::string disassemble(const Operation& op);

}  // namespace tegula::ethos
