#pragma once

#include <algorithm>
#include <cstring>

#include <tegula/tegula.h>

#include "api/model_handle.h"

// What every C function needs at the border: handles, errors as codes, and sized structs.

namespace tegula::api {

/// A message in each spelling of the options that it names.
class SpelledText {
 public:
  SpelledText() = default;
  explicit SpelledText(std::string_view text)
      : settings_(spell_options(text, Spelling::kSettings)),
        keywords_(spell_options(text, Spelling::kKeywords)) {}

  const char* in(const tg_spelling& spelling) const {
    // C lets an enum hold any integer.
    const bool has_keywords =
        load_unaligned<int>(reinterpret_cast<const uint8_t*>(&spelling)) == TG_AS_KEYWORDS;
    return (has_keywords ? keywords_ : settings_).c_str();
  }

 private:
  std::string settings_, keywords_;
};

}  // namespace tegula::api

/// It has one of the two.
struct tg_context {
  std::unique_ptr<tegula::Context> fixed;
  std::unique_ptr<tegula::FlexibleContext> flexible;

  /// For the calls that both have.
  template <typename Call>
  auto visit(const Call& call) const {
    return fixed ? call(*fixed) : call(*flexible);
  }
};
struct tg_report {
  std::string json;
  tegula::api::SpelledText notes;
};
struct tg_buffer {
  std::shared_ptr<tegula::Buffer> buffer;
};

namespace tegula::api {

/// Keeps the message for `tg_last_error`.
tg_status to_code(const Error& error) noexcept;
tg_status code_of_current_exception() noexcept;

inline tg_status to_code(const Status& status) { return status ? TG_OK : to_code(status.error()); }

struct Pointer {
  const char* name;
  const void* value;
};

/// Calls `body` unless a pointer is null. No exception leaves it.
template <typename Body>
tg_status guarded(std::initializer_list<Pointer> pointers, const Body& body) noexcept {
  try {
    for (const Pointer pointer : pointers) {
      if (pointer.value == nullptr) {
        return to_code(fail(Cause::kBadArgument, "'{}' is null", pointer.name).value());
      }
    }
    return to_code(body());
  } catch (...) {
    return code_of_current_exception();
  }
}

Status check_struct_size(size_t size);

/// A struct of an earlier or later release, as this one has it. Null gives the defaults.
template <typename Struct>
Result<Struct> read_struct(const Struct* from) {
  Struct own{};
  if (from == nullptr) return own;
  if (from->size != sizeof own) {
    TG_TRY(check_struct_size(from->size));
    const auto* bytes = reinterpret_cast<const uint8_t*>(from);
    if (std::any_of(bytes + std::min(from->size, sizeof own), bytes + from->size,
                    std::identity())) {
      return fail(Cause::kBadArgument, "a struct sets fields that tegula {} does not have",
                  tg_version());
    }
  }
  std::memcpy(&own, from, std::min(from->size, sizeof own));
  return own;
}

/// Fills as much as the caller has room for, and zeroes the fields that this release lacks.
template <typename Struct>
Status write_struct(Struct* to, Struct value) {
  TG_TRY(check_struct_size(value.size = to->size));
  std::memset(to, 0, value.size);
  std::memcpy(to, &value, std::min(value.size, sizeof value));
  return {};
}

/// C lets an enum hold any integer, so it is read as one.
template <typename Enum>
Result<int> checked_enum(const Enum& value, int first, int last, std::string_view name) {
  const auto number = load_unaligned<int>(reinterpret_cast<const uint8_t*>(&value));
  if (number >= first && number <= last) return number;
  return fail(Cause::kBadArgument, "{} is no {}", number, name);
}

Result<ModelBytes> bytes_of(const tg_source& source);
Result<PortKind> direction_of(const tg_direction& direction);

}  // namespace tegula::api
