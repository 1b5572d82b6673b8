#pragma once

#include "backends/backend.h"

namespace tegula::npu {

/// It uploads the package's filter, and then each partition's program.
Result<std::unique_ptr<Loader>> make_loader(const LoadRequest& request, const Backend& backend);

}  // namespace tegula::npu
