#pragma once

#include "backends/mcu/firmware/split_model.h"

namespace tegula::aot {

/// Adds `library/`: a copy of the model's own files among these, with no example, in the form that
/// firmware projects take in whole.
void add_library(const SplitModel& model, Files& files);

/// Starts each C file with its licence.
void add_licence_lines(Files& files);

}  // namespace tegula::aot
