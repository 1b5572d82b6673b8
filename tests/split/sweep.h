#pragma once

#include <cstdlib>

namespace tegula::testing {

/// How many times more random cases to try than `make test` does.
inline int sweep_factor() {
  const char* text = std::getenv("TEGULA_SWEEP");
  return text != nullptr ? std::atoi(text) : 1;
}

}  // namespace tegula::testing
