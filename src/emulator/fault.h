#pragma once

#include <stdexcept>

#include <fmt/core.h>

namespace tegula::emulator {

/// Thrown to end a job when the device cannot go on. `Device` turns it into a status bit and a
/// message, so it never escapes the emulator.
struct Fault : std::runtime_error {
  template <typename... Args>
  explicit Fault(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

}  // namespace tegula::emulator
