#pragma once

#include "split/files.h"
#include "split/split_model.h"

namespace tegula::aot {

/// The JSON that says what the blobs hold and where they go. It lists `files`, and itself.
std::string manifest_of(const SplitModel& model, int64_t constant_bytes, const Files& files);

}  // namespace tegula::aot
