#pragma once

#include "backends/backend_compiler.h"
#include "target/target.h"

// What `tegula inspect` and `tegula targets` show of this family.
namespace tegula::npu {

Result<ProgramSummary> program_summary(const PartitionView& view, bool lists);

std::string target_list(Format format);
std::string target_details(const Target& target, Format format);

}  // namespace tegula::npu
