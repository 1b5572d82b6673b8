#pragma once

#include "backends/mcu/firmware/split_model.h"

namespace tegula::aot {

/// The C interface of the model.
std::string header_of(const SplitModel& model, int64_t constant_bytes);

std::string reset_signature(const SplitModel& model);
std::string run_signature(const SplitModel& model);

/// The comment at the top of a generated file.
std::string banner(std::string_view what);

}  // namespace tegula::aot
