#pragma once

#include "backends/mcu/firmware/split_model.h"
#include "split/files.h"

namespace tegula::aot {

/// The JSON that says what the blobs hold and where they go. It lists `files`, and itself.
std::string manifest_of(const SplitModel& model, int64_t constant_bytes, const Files& files);

}  // namespace tegula::aot
