#include "base/version.h"

namespace tegula {

std::string_view build_version() { return "tegula " TEGULA_VERSION; }

}  // namespace tegula
