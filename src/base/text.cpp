#include "base/text.h"

#include <cerrno>
#include <iconv.h>
#include <system_error>

namespace tegula {

std::string decode_text(ByteSpan file) {
  const std::string_view text = as_text(file);
  if (!text.starts_with("\xFF\xFE") && !text.starts_with("\xFE\xFF"))
    return std::string(text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0));
  std::string utf8(2 * text.size(), '\0');
  char* from = const_cast<char*>(text.data());
  char* to = utf8.data();
  size_t left = text.size();
  size_t room = utf8.size();
  iconv_t converter = iconv_open("UTF-8//IGNORE", "UTF-16");
  if (reinterpret_cast<intptr_t>(converter) == -1)
    throw std::system_error(errno, std::generic_category(), "cannot read UTF-16");
  iconv(converter, &from, &left, &to, &room);
  iconv_close(converter);
  utf8.resize(utf8.size() - room);
  return utf8;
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

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

std::string with_commas(uint64_t number) {
  std::string text = std::to_string(number);
  for (size_t at = text.size(); at > 3;) text.insert(at -= 3, ",");
  return text;
}

}  // namespace tegula
