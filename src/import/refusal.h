#pragma once

#include "base/result.h"

// Inside an importer nearly every call can fail, so errors travel as exceptions. None leaves it.
namespace tegula::importing {

struct Refusal {
  Error error;
};

template <typename... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> format, Args&&... args) {
  throw Refusal{fail(format, std::forward<Args>(args)...).value()};
}

/// For what only a run can tell, such as a size that is computed. The model then runs in stages.
template <typename... Args>
[[noreturn]] void needs_values(fmt::format_string<Args...> format, Args&&... args) {
  throw Refusal{fail(Cause::kNeedsValues, format, std::forward<Args>(args)...).value()};
}

template <typename T>
T must(Result<T> result) {
  if (!result) throw Refusal{std::move(result.error())};
  if constexpr (!std::is_void_v<T>) return std::move(*result);
}

/// Puts "`subject`: " before the message of whatever `work` refuses.
template <typename Work>
auto concerning(std::string_view subject, const Work& work) {
  try {
    return work();
  } catch (Refusal& refusal) {
    refusal.error.message = fmt::format("{}: {}", subject, refusal.error.message);
    throw;
  }
}

/// Where refusals become errors again.
template <typename Work>
auto catching(const Work& work) -> Result<decltype(work())> {
  try {
    return work();
  } catch (Refusal& refusal) {
    return tl::unexpected<Error>(std::move(refusal.error));
  }
}

}  // namespace tegula::importing
