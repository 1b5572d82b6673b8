#include "base/text.h"

namespace tegula {
namespace {

void append_utf8(std::string& text, uint32_t code) {
  const int tail = (code >= 0x80 ? 1 : 0) + (code >= 0x800 ? 1 : 0) + (code >= 0x10000 ? 1 : 0);
  const uint32_t lead = tail == 0 ? 0 : 0xFF80U >> tail;
  text += static_cast<char>(lead | code >> 6 * tail);
  for (int i = tail; i-- > 0;) text += static_cast<char>(0x80 | (code >> 6 * i & 0x3F));
}

std::string from_utf16(ByteSpan units, bool big_endian) {
  const auto unit = [&](size_t at) -> uint32_t {
    return big_endian ? units[at] << 8 | units[at + 1] : units[at + 1] << 8 | units[at];
  };
  std::string text;
  for (size_t at = 0; at + 1 < units.size(); at += 2) {
    uint32_t code = unit(at);
    if (code >> 10 == 0x36 && at + 3 < units.size()) {
      at += 2;
      code = 0x10000 + ((code & 0x3FF) << 10) + (unit(at) & 0x3FF);
    }
    append_utf8(text, code);
  }
  return text;
}

}  // namespace

std::string decode_text(ByteSpan file) {
  const std::string_view text = as_text(file);
  if (text.starts_with("\xFF\xFE")) return from_utf16(file.subspan(2), false);
  if (text.starts_with("\xFE\xFF")) return from_utf16(file.subspan(2), true);
  return std::string(text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0));
}

std::string printable(std::string_view text) {
  std::string safe;
  safe.reserve(text.size());
  for (const char c : text) {
    const auto byte = static_cast<uint8_t>(c);
    // Terminals also obey U+0080 to U+009F.
    if (byte >= 0x80 && byte < 0xA0 && safe.ends_with('\xC2')) {
      safe.back() = '?';
    } else {
      safe += byte < 0x20 || byte == 0x7F ? '?' : c;
    }
  }
  return safe;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string text;
  for (size_t i = 0; i < parts.size(); ++i) text.append(i == 0 ? "" : separator).append(parts[i]);
  return text;
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (size_t begin = 0; begin <= text.size();) {
    const size_t end = std::min(text.find(separator, begin), text.size());
    std::string_view part = text.substr(begin, end - begin);
    while (part.starts_with(' ')) part.remove_prefix(1);
    while (part.ends_with(' ')) part.remove_suffix(1);
    parts.emplace_back(part);
    begin = end + 1;
  }
  return parts;
}

std::string with_commas(uint64_t number) {
  std::string text = std::to_string(number);
  for (size_t at = text.size(); at > 3;) text.insert(at -= 3, ",");
  return text;
}

}  // namespace tegula
