#include "api/boundary.h"

#include "base/shortage.h"

namespace tegula::api {
namespace {

// Past any struct that will ever exist, so that a size which was never set is seen.
constexpr size_t kMaxStructBytes = 4096;

static_assert(static_cast<int>(Cause::kBadFile) + 1 == TG_BAD_FILE &&
              static_cast<int>(Cause::kStopped) + 1 == TG_STOPPED);

thread_local std::string last_message;
thread_local const char* last_error = "";

tg_status out_of_memory(const char* message = "out of memory") noexcept {
  last_error = message;
  return TG_OUT_OF_MEMORY;
}

}  // namespace

tg_status to_code(const Error& error) noexcept {
  try {
    last_message = error.message;
  } catch (const std::bad_alloc&) {
    return out_of_memory();
  }
  last_error = last_message.c_str();
  return static_cast<tg_status>(static_cast<int>(error.cause) + 1);
}

tg_status code_of_current_exception() noexcept {
  try {
    try {
      throw;
    } catch (const std::exception& error) {
      if (const char* shortage = shortage_in(error)) return out_of_memory(shortage);
      return to_code(Error{error.what()});
    }
  } catch (...) {
    return out_of_memory();
  }
}

Status check_struct_size(size_t size) {
  if (size >= sizeof size && size <= kMaxStructBytes) return {};
  return fail(Cause::kBadArgument, "a struct's size is {}; set its 'size' field to its sizeof",
              size);
}

Result<PortKind> direction_of(const tg_direction& direction) {
  TG_ASSIGN(const int number, checked_enum(direction, TG_INPUT, TG_OUTPUT, "tg_direction"));
  return static_cast<PortKind>(number);
}

}  // namespace tegula::api

const char* tg_last_error() { return tegula::api::last_error; }

const char* tg_version() { return TEGULA_VERSION; }
