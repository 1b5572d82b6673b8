#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"

namespace tegula {

inline std::string_view as_text(ByteSpan bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

inline ByteSpan as_bytes(std::string_view text) {
  return {reinterpret_cast<const uint8_t*>(text.data()), text.size()};
}

/// A text file as UTF-8. Its byte-order mark, which is dropped, may say that it is UTF-16.
std::string decode_text(ByteSpan file);

/// Control characters become `?`, so that a name from a file cannot drive a terminal.
std::string printable(std::string_view text);

std::string join(const std::vector<std::string>& parts, std::string_view separator);

/// The parts between separators, without the spaces around each.
std::vector<std::string> split(std::string_view text, char separator);

std::string replaced(std::string text, std::string_view from, std::string_view to);

/// As in "1,234,567".
std::string with_commas(uint64_t number);

}  // namespace tegula
