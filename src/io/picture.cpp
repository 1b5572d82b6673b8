#include "io/picture.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <optional>

#include <stb/stb_image.h>

#include "base/text.h"
#include "io/decoders.h"
#include "io/exif.h"

namespace tegula {
namespace {

constexpr int64_t kMaxPixels = int64_t{1} << 27;

struct BmpHeader {
  int64_t pixels_at = 0;
  int64_t bits = 0;
};

std::optional<BmpHeader> bmp_header(ByteSpan file) {
  if (!as_text(file).starts_with("BM") || file.size() < 30) return std::nullopt;
  const bool is_os2 = load_unaligned<uint32_t>(&file[14]) == 12;
  return BmpHeader{load_unaligned<uint32_t>(&file[10]),
                   load_unaligned<uint16_t>(&file[is_os2 ? 24 : 28])};
}

bool has_palette(ByteSpan file) {
  constexpr size_t kPngColourTypeAt = 25;
  if (const auto bmp = bmp_header(file)) return bmp->bits <= 8;
  return as_text(file).starts_with("\x89PNG") && file.size() > kPngColourTypeAt &&
         file[kPngColourTypeAt] == 3;
}

// stb invents the missing pixels of a truncated BMP, PGM or PPM file, and treats any maximum value
// as 255.
Status check_uncompressed(ByteSpan file, int64_t height, int64_t width, int64_t channels) {
  int64_t needed = 0;
  if (const auto bmp = bmp_header(file)) {
    const int64_t row = (width * bmp->bits + 7) / 8;
    needed = bmp->pixels_at + (height - 1) * ((row + 3) / 4 * 4) + row;
  } else if (const std::string_view text = as_text(file); text.starts_with('P')) {
    size_t at = 2;
    int white = 0;
    for (int numbers = 0; numbers < 3;) {
      at = text.find_first_not_of(" \t\r\n", at);
      if (at == std::string_view::npos) return fail("the picture is truncated inside its header");
      if (text[at] == '#') {
        at = text.find_first_of("\r\n", at);
      } else {
        at = std::from_chars(&text[at], text.data() + text.size(), white).ptr - text.data();
        ++numbers;
      }
    }
    if (white != 255) return fail("the picture's white is {}, not 255; save it as PNG", white);
    needed = static_cast<int64_t>(at) + 1 + height * width * channels;
  }
  if (std::ssize(file) >= needed) return {};
  return fail("the picture is truncated: it has {} bytes of {}; copy or save it again", file.size(),
              needed);
}

// stb reports a very large PNG file as damaged.
Status check_png_size(ByteSpan file) {
  if (file.size() < 24 || as_text(file.subspan(12, 4)) != "IHDR") return {};
  const auto number = [&](size_t at) {
    return __builtin_bswap32(load_unaligned<uint32_t>(&file[at]));
  };
  return check_picture_size(number(16), number(20));
}

// A 16-bit picture that uses only 10 or 12 bits, or holds a depth in millimetres, would be almost
// black in 8 bits.
Status check_16_bit_range(ByteSpan file) {
  constexpr uint16_t kMostOf12Bits = 4095;
  int width = 0;
  int height = 0;
  int stored = 0;
  const std::unique_ptr<uint16_t, void (*)(void*)> samples(
      stbi_load_16_from_memory(file.data(), static_cast<int>(file.size()), &width, &height, &stored,
                               3),
      stbi_image_free);
  if (!samples) throw std::bad_alloc();  // It has been decoded once already.
  const std::span all(samples.get(), int64_t{height} * width * 3);
  const uint16_t highest = std::ranges::max(all);
  const auto is_8_bits_widened = [](uint16_t sample) { return sample % 257 == 0; };
  if (highest > kMostOf12Bits || std::ranges::all_of(all, is_8_bits_widened)) return {};
  return too_dark_for_8_bits(highest);
}

Result<StoredPicture> decode_with_stb(ByteSpan file) {
  TG_TRY(check_png_size(file));
  const int bytes = static_cast<int>(file.size());
  int width = 0;
  int height = 0;
  int stored = 0;
  if (stbi_info_from_memory(file.data(), bytes, &width, &height, &stored) == 0)
    return damaged_picture();
  const int64_t rows = std::abs(int64_t{height});  // Negative in a BMP whose top row is first.
  if (width < 1 || rows < 1) return damaged_picture();
  TG_TRY(check_picture_size(width, rows));
  TG_TRY(check_uncompressed(file, rows, width, stored));
  errno = 0;
  const std::unique_ptr<uint8_t, void (*)(void*)> pixels(
      stbi_load_from_memory(file.data(), bytes, &width, &height, &stored, 4), stbi_image_free);
  if (!pixels && errno == ENOMEM) throw std::bad_alloc();
  if (!pixels) return damaged_picture();

  StoredPicture picture{
      {{height, width, 4, {pixels.get(), pixels.get() + int64_t{height} * width * 4}}},
      stored,
      exif_orientation(file)};
  if (has_palette(file)) picture.notes.emplace_back("its palette is looked up");
  if (stbi_is_16_bit_from_memory(file.data(), bytes) != 0) {
    TG_TRY(check_16_bit_range(file));
    picture.notes.emplace_back("its 16-bit samples keep their upper 8 bits");
  }
  return picture;
}

bool has_transparent_parts(const Image& image) {
  for (size_t alpha = 3; alpha < image.pixels.size(); alpha += 4) {
    if (image.pixels[alpha] != 255) return true;
  }
  return false;
}

}  // namespace

Status check_picture_size(int64_t width, int64_t height) {
  if (height == 0 || width <= kMaxPixels / height) return {};
  return fail("the picture is {}x{}, past the limit of {} pixels", width, height, kMaxPixels);
}

tl::unexpected<Error> damaged_picture() {
  return fail("the picture is damaged or of a kind that cannot be read; save it again as PNG");
}

tl::unexpected<Error> too_dark_for_8_bits(int highest) {
  return fail(
      "its 16-bit samples reach only {} of 65535, so little would be left of them as pixels from 0 "
      "to 255; pass their values as a .npy array",
      highest);
}

bool is_picture(ByteSpan file) {
  return is_tiff(file) || is_webp(file) ||
         std::ranges::any_of(std::array{"BM", "\x89PNG", "\xFF\xD8\xFF", "P5", "P6"},
                             [&](const char* magic) { return as_text(file).starts_with(magic); });
}

Result<Picture> decode_picture(ByteSpan file, int64_t channels) {
  const auto decode = is_tiff(file) ? decode_tiff : is_webp(file) ? decode_webp : decode_with_stb;
  TG_ASSIGN(StoredPicture picture, decode(file));
  const bool is_grey = picture.channels <= 2;
  const bool is_transparent = has_transparent_parts(picture.image);
  if (channels == 4 && picture.channels % 2 != 0 && !is_transparent) {
    // The fourth channel could be a depth or a mask instead of alpha, so none is invented.
    return fail("the input has 4 channels, but the picture has no alpha; pass a .npy array");
  }
  if (channels < 4) picture.image = on_white(picture.image);
  if (channels < 4 && is_transparent) picture.notes.emplace_back("it is laid on white");
  if (channels == 1) picture.image = to_grey(picture.image);
  if (channels == 1 && !is_grey) picture.notes.emplace_back("its colours become grey");
  if (channels >= 3 && is_grey) picture.notes.emplace_back("its grey is repeated in 3 channels");
  if (const int orientation = picture.orientation; orientation != 1) {
    picture.image = upright(picture.image, orientation);
    picture.notes.push_back(fmt::format("turned upright from EXIF orientation {}", orientation));
  }
  return Picture{std::move(picture.image), std::move(picture.notes)};
}

}  // namespace tegula
