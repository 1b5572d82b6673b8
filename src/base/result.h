#pragma once

#include <string>
#include <utility>

#include <fmt/core.h>
#include <tl/expected.hpp>

#include "base/option_names.h"

namespace tegula {

/// What a program may want to tell apart.
enum class Cause : uint8_t {
  kBadFile,
  kCannotWrite,
  kBadArgument,
  kWrongOrder,
  kWrongDevice,
  kOutOfMemory,
  kDeviceFault,
  kTimedOut,
  kStopped,
  kNeedsSizes,   ///< A model cannot be compiled until its free sizes are given,
  kNeedsValues,  ///< or cannot be compiled whole, since the run decides some size or branch.
};

struct Error {
  std::string message;  ///< What failed, why, and what to do. Show it through `spell_options`.
  Cause cause = Cause::kBadFile;
};

template <typename T>
using Result = tl::expected<T, Error>;
using Status = Result<void>;

template <typename... Args>
[[nodiscard]] tl::unexpected<Error> fail(fmt::format_string<Args...> format, Args&&... args) {
  return tl::unexpected<Error>(Error{fmt::format(format, std::forward<Args>(args)...)});
}

template <typename... Args>
[[nodiscard]] tl::unexpected<Error> fail(Cause cause, fmt::format_string<Args...> format,
                                         Args&&... args) {
  return tl::unexpected<Error>(Error{fmt::format(format, std::forward<Args>(args)...), cause});
}

/// Puts "`subject`: " before the message of a failed result.
template <typename T>
[[nodiscard]] Result<T> about(std::string_view subject, Result<T> result) {
  if (!result) return fail(result.error().cause, "{}: {}", subject, result.error().message);
  return result;
}

}  // namespace tegula

#define TG_JOIN_TOKENS(a, b) a##b
#define TG_JOIN(a, b) TG_JOIN_TOKENS(a, b)

/// Returns from the enclosing function if the result is an error.
#define TG_TRY(...)                                                          \
  do {                                                                       \
    if (auto tg_outcome = (__VA_ARGS__); !tg_outcome)                        \
      return tl::unexpected<::tegula::Error>(std::move(tg_outcome.error())); \
  } while (false)

/// `TG_ASSIGN(auto x, f());` takes the value of a result, or returns its error.
#define TG_ASSIGN(target, ...)                                                                \
  auto TG_JOIN(tg_result_, __LINE__) = (__VA_ARGS__);                                         \
  if (!TG_JOIN(tg_result_, __LINE__))                                                         \
    return tl::unexpected<::tegula::Error>(std::move(TG_JOIN(tg_result_, __LINE__).error())); \
  target = std::move(*TG_JOIN(tg_result_, __LINE__))
