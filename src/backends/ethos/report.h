#pragma once

#include "backends/backend_compiler.h"
#include "ethos/chip.h"

namespace tegula::ethos {

Result<ProgramSummary> program_summary(const PartitionView& view, bool lists);

std::string chip_list(Format format);
std::string chip_details(const Chip& chip, Format format);

}  // namespace tegula::ethos
