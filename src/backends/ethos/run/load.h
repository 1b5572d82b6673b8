#pragma once

#include "backends/backend.h"

namespace tegula::ethos {

std::unique_ptr<Loader> make_loader(const LoadRequest& request);

}  // namespace tegula::ethos
