#pragma once

#include <string_view>

namespace tegula {

/// As in "tegula 0.1.0". A split's blobs run only on a card of the same version.
std::string_view build_version();

}  // namespace tegula
