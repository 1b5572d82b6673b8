#pragma once

#include <new>
#include <stdexcept>
#include <system_error>

namespace tegula {

/// What the process ran short of, if that is what the exception reports; otherwise null.
inline const char* shortage_in(const std::exception& error) noexcept {
  const auto* system = dynamic_cast<const std::system_error*>(&error);
  if (system != nullptr && system->code() == std::errc::resource_unavailable_try_again) {
    return "out of memory or of threads";
  }
  const bool is_memory = dynamic_cast<const std::bad_alloc*>(&error) != nullptr ||
                         dynamic_cast<const std::length_error*>(&error) != nullptr ||
                         (system != nullptr && system->code() == std::errc::not_enough_memory);
  return is_memory ? "out of memory" : nullptr;
}

}  // namespace tegula
