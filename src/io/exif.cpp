#include "io/exif.h"

#include <algorithm>

#include "base/text.h"

namespace tegula {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kExifName = "Exif\0\0"sv;

// The bytes from `at` on, up to `count` of them, clipped to the buffer.
std::string_view part(std::string_view bytes, uint64_t at, uint64_t count) {
  return bytes.substr(std::min<uint64_t>(at, bytes.size()), count);
}

uint64_t number(std::string_view bytes, bool big_endian = true) {
  uint64_t value = 0;
  for (size_t i = 0; i < bytes.size(); ++i) {
    value = value << 8 | static_cast<uint8_t>(bytes[big_endian ? i : bytes.size() - 1 - i]);
  }
  return value;
}

std::string_view exif_in_jpeg(std::string_view file) {
  constexpr char kApp1 = '\xE1';
  constexpr char kStartOfScan = '\xDA';
  for (uint64_t at = 2; at + 4 <= file.size() && file[at] == '\xFF';) {
    const char marker = file[at + 1];
    if (marker == kStartOfScan) break;
    if (marker == '\xFF') {  // Filler may come before any marker.
      ++at;
      continue;
    }
    const uint64_t length = std::max<uint64_t>(number(part(file, at + 2, 2)), 2);
    const std::string_view body = part(file, at + 4, length - 2);
    if (marker == kApp1 && body.starts_with(kExifName)) return body.substr(kExifName.size());
    at += 2 + length;
  }
  return {};
}

std::string_view exif_in_png(std::string_view file) {
  for (uint64_t at = 8; at + 8 <= file.size();) {
    const uint64_t length = number(part(file, at, 4));
    if (part(file, at + 4, 4) == "eXIf") return part(file, at + 8, length);
    at += 12 + length;
  }
  return {};
}

std::string_view exif_in_webp(std::string_view file) {
  for (uint64_t at = 12; at + 8 <= file.size();) {
    const uint64_t length = number(part(file, at + 4, 4), false);
    const std::string_view body = part(file, at + 8, length);
    // Some writers copy JPEG's segment with its name.
    if (part(file, at, 4) == "EXIF")
      return body.substr(body.starts_with(kExifName) ? kExifName.size() : 0);
    at += 8 + length + length % 2;
  }
  return {};
}

}  // namespace

int exif_orientation(ByteSpan file) {
  constexpr uint64_t kOrientationTag = 0x112;
  constexpr uint64_t kLongType = 4;
  constexpr uint64_t kEntryBytes = 12;
  const std::string_view bytes = as_text(file);
  std::string_view tiff;
  if (bytes.starts_with("\xFF\xD8")) tiff = exif_in_jpeg(bytes);
  if (bytes.starts_with("\x89PNG")) tiff = exif_in_png(bytes);
  if (bytes.starts_with("RIFF")) tiff = exif_in_webp(bytes);
  if (!tiff.starts_with("MM") && !tiff.starts_with("II")) return 1;

  const auto field = [&](uint64_t at, uint64_t width) {
    return number(part(tiff, at, width), tiff[0] == 'M');
  };
  const uint64_t directory = field(4, 4);
  for (uint64_t i = 0, count = field(directory, 2); i < count; ++i) {
    const uint64_t entry = directory + 2 + i * kEntryBytes;
    if (field(entry, 2) != kOrientationTag) continue;
    const uint64_t value = field(entry + 8, field(entry + 2, 2) == kLongType ? 4 : 2);
    return value >= 1 && value <= 8 ? static_cast<int>(value) : 1;
  }
  return 1;
}

}  // namespace tegula
