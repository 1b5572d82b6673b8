#pragma once

#include <cstdint>
#include <string>
#include <string_view>

/// Names an option inside a message, so that each face can spell it in its own way. The text is the
/// command line's flag without its dashes, and then perhaps a space and a value:
/// `"add cpu to " TG_OPTION("backends")`, or `TG_OPTION("quantize int8")`.
/// The marks are private-use characters, which `printable` and packages leave alone.
#define TG_OPTION(text) "\uE000" text "\uE001"

namespace tegula {

/// Goes between the values of an option that takes several.
inline constexpr std::string_view kBetweenOptionValues = "\uE002";

enum class Spelling : uint8_t {
  kFlags,     ///< --max-error 40
  kSettings,  ///< 'max-error=40', as the C API takes it
  kKeywords,  ///< max_error=40
};

std::string spell_options(std::string_view message, Spelling spelling);

}  // namespace tegula
