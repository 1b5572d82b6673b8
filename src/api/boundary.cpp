#include "api/boundary.h"

#include "base/file.h"
#include "base/shortage.h"
#include "package_file/format.h"

namespace tegula::api {
namespace {

// Past any struct that will ever exist, so that a size which was never set is seen.
constexpr size_t kMaxStructBytes = 4096;

tg_status status_of(Cause cause) {
  switch (cause) {
    case Cause::kBadFile:
    case Cause::kCannotWrite:
    case Cause::kNeedsValues:
      return TG_BAD_FILE;
    case Cause::kBadArgument:
    case Cause::kNeedsSizes:
      return TG_BAD_ARGUMENT;
    case Cause::kWrongOrder:
      return TG_WRONG_ORDER;
    case Cause::kWrongDevice:
      return TG_WRONG_DEVICE;
    case Cause::kOutOfMemory:
      return TG_OUT_OF_MEMORY;
    case Cause::kDeviceFault:
      return TG_DEVICE_FAULT;
    case Cause::kTimedOut:
      return TG_TIMED_OUT;
    case Cause::kStopped:
      return TG_STOPPED;
  }
  return TG_BAD_FILE;
}

thread_local SpelledText last_message;
thread_local const char* fixed_message = "";  // In its place, unless it is null.

tg_status out_of_memory(const char* message = "out of memory") noexcept {
  fixed_message = message;
  return TG_OUT_OF_MEMORY;
}

}  // namespace

tg_status to_code(const Error& error) noexcept {
  try {
    last_message = SpelledText(error.message);
  } catch (const std::bad_alloc&) {
    return out_of_memory();
  }
  fixed_message = nullptr;
  return status_of(error.cause);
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

Result<ModelBytes> bytes_of(const tg_source& source) {
  constexpr size_t kFileAlignment = 16;
  if ((source.path == nullptr) == (source.data == nullptr)) {
    return fail(Cause::kBadArgument, "a source needs either 'path' or 'data', and not both");
  }
  if (source.path != nullptr) {
    TG_ASSIGN(Bytes file, read_model_file(source.path));
    return ModelBytes{std::move(file), true};
  }
  const ByteSpan data(static_cast<const uint8_t*>(source.data), source.bytes);
  const bool is_stored =
      is_package(data.first(std::min(data.size(), sizeof(PackageHeader::magic))));
  if (const int64_t limit = is_stored ? machine_memory_bytes() : kMaxFileBytes;
      source.bytes > static_cast<size_t>(limit)) {
    return fail("the model is larger than the limit of {} bytes", limit);
  }
  if (source.borrows_data != 0) return ModelBytes{Bytes(nullptr, data).share(data, kFileAlignment)};
  return ModelBytes{Bytes(std::vector(data.begin(), data.end())), true};
}

Result<PortKind> direction_of(const tg_direction& direction) {
  TG_ASSIGN(const int number, checked_enum(direction, TG_INPUT, TG_OUTPUT, "tg_direction"));
  return static_cast<PortKind>(number);
}

}  // namespace tegula::api

const char* tg_last_error() { return tg_last_error_in(TG_AS_SETTINGS); }

const char* tg_last_error_in(tg_spelling spelling) {
  using namespace tegula::api;
  return fixed_message != nullptr ? fixed_message : last_message.in(spelling);
}

const char* tg_version() { return TEGULA_VERSION; }
