#pragma once

#include "isa/control.h"

namespace tegula::isa {

/// Refuses a descriptor whose fields do not fit that tile's DMA, or that addresses memory or locks
/// which the tile cannot reach.
Status verify(const Descriptor& descriptor, Tile tile, const Target& target);

/// Refuses a program that the target could not hold or issue. What depends on timing or on data
/// is for the emulator to find.
Status verify(std::span<const Instruction> program, const Target& target);

}  // namespace tegula::isa
