#include <algorithm>
#include <array>
#include <mutex>
#include <tiffio.h>

#include "base/text.h"
#include "io/decoders.h"
#include "io/random_access.h"

namespace tegula {
namespace {

// libtiff holds one decoded strip or tile beside the picture, and a file can declare any size.
constexpr uint64_t kMostTiffBlockBytes = 1 << 30;

using Tiff = std::unique_ptr<TIFF, void (*)(TIFF*)>;

Tiff open_tiff(FileCursor& cursor) {
  // It would print to standard error, and before 4.5 its handlers belong to the whole process.
  static std::once_flag once;
  std::call_once(once, [] {
    TIFFSetErrorHandler(nullptr);
    TIFFSetWarningHandler(nullptr);
  });
  return {TIFFClientOpen(
              "", "rm", &cursor,
              [](thandle_t own, void* to, tmsize_t count) -> tmsize_t {
                return FileCursor::at(own).read(to, count);
              },
              [](thandle_t, void*, tmsize_t) -> tmsize_t { return 0; },
              [](thandle_t own, toff_t offset, int whence) -> toff_t {
                return FileCursor::at(own).seek(static_cast<int64_t>(offset), whence);
              },
              [](thandle_t) { return 0; },
              [](thandle_t own) -> toff_t { return FileCursor::at(own).file.size(); }, nullptr,
              nullptr),
          TIFFClose};
}

template <typename T>
T tiff_field(const Tiff& tiff, uint32_t tag) {
  T value = 0;
  TIFFGetFieldDefaulted(tiff.get(), tag, &value);
  return value;
}

// libtiff multiplies colours by a separate alpha, which loses precision, so it is told that they
// have been multiplied already. Gives what the file says of its alpha.
uint16_t keep_colours_as_stored(const Tiff& tiff) {
  uint16_t count = 0;
  const uint16_t* stated = nullptr;
  if (TIFFGetField(tiff.get(), TIFFTAG_EXTRASAMPLES, &count, &stated) == 0 || count == 0) {
    return EXTRASAMPLE_UNSPECIFIED;
  }
  std::vector<uint16_t> kinds(stated, stated + count);
  const uint16_t alpha = std::exchange(kinds[0], EXTRASAMPLE_ASSOCALPHA);
  TIFFSetField(tiff.get(), TIFFTAG_EXTRASAMPLES, count, kinds.data());
  return alpha;
}

Image tiff_image(std::span<const uint32_t> raster, int64_t height, int64_t width, uint16_t alpha) {
  Image image{height, width, 4};
  image.pixels.reserve(4 * raster.size());
  for (const uint32_t pixel : raster) {
    const uint32_t opacity = alpha == EXTRASAMPLE_UNSPECIFIED ? 255 : TIFFGetA(pixel);
    const uint32_t factor = alpha == EXTRASAMPLE_ASSOCALPHA && opacity > 0 ? opacity : 255;
    for (const uint32_t colour : {TIFFGetR(pixel), TIFFGetG(pixel), TIFFGetB(pixel)}) {
      image.pixels.push_back(std::min(colour * 255 / factor, 255U));
    }
    image.pixels.push_back(opacity);
  }
  return image;
}

Status check_tiff_range(const Image& image) {
  constexpr int kMostOf12Bits = 15;
  int highest = 0;
  for (size_t i = 0; i < image.pixels.size(); ++i) {
    if (i % 4 != 3) highest = std::max<int>(highest, image.pixels[i]);
  }
  if (highest > kMostOf12Bits + 1) return {};
  return too_dark_for_8_bits(256 * highest + 255);
}

}  // namespace

bool is_tiff(ByteSpan file) {
  using namespace std::string_view_literals;
  return std::ranges::any_of(
      std::array{"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv},
      [&](std::string_view magic) { return as_text(file).starts_with(magic); });
}

Result<StoredPicture> decode_tiff(ByteSpan file) {
  FileCursor cursor{RandomAccessFile({nullptr, file})};
  const Tiff tiff = open_tiff(cursor);
  if (!tiff) return damaged_picture();
  const auto width = tiff_field<uint32_t>(tiff, TIFFTAG_IMAGEWIDTH);
  const auto height = tiff_field<uint32_t>(tiff, TIFFTAG_IMAGELENGTH);
  const auto bits = tiff_field<uint16_t>(tiff, TIFFTAG_BITSPERSAMPLE);
  const auto orientation = tiff_field<uint16_t>(tiff, TIFFTAG_ORIENTATION);
  const auto colours = tiff_field<uint16_t>(tiff, TIFFTAG_PHOTOMETRIC);
  const auto samples = tiff_field<uint16_t>(tiff, TIFFTAG_SAMPLESPERPIXEL);
  TG_TRY(check_picture_size(width, height));
  if (width == 0 || height == 0 ||
      (TIFFIsTiled(tiff.get()) != 0 ? TIFFTileSize64(tiff.get()) : TIFFStripSize64(tiff.get())) >
          kMostTiffBlockBytes) {
    return damaged_picture();
  }
  if (bits > 16 || tiff_field<uint16_t>(tiff, TIFFTAG_SAMPLEFORMAT) != SAMPLEFORMAT_UINT) {
    return fail("its samples are floats, signed or wider than 16 bits; pass them as a .npy array");
  }
  const bool is_grey = colours == PHOTOMETRIC_MINISBLACK || colours == PHOTOMETRIC_MINISWHITE;
  if (is_grey && samples > 2) {
    return fail("it has {} bands that are not colours; pass them as a .npy array", samples);
  }

  const uint16_t alpha = keep_colours_as_stored(tiff);
  std::vector<uint32_t> raster(int64_t{width} * height);
  // Asking for the file's own orientation leaves the rows as they are. libtiff can only mirror.
  if (TIFFReadRGBAImageOriented(tiff.get(), width, height, raster.data(),
                                orientation == 0 ? ORIENTATION_TOPLEFT : orientation, 1) == 0) {
    return damaged_picture();
  }
  StoredPicture picture{{tiff_image(raster, height, width, alpha)},
                        (is_grey ? 1 : 3) + (alpha == EXTRASAMPLE_UNSPECIFIED ? 0 : 1),
                        std::clamp<int>(orientation, 1, 8)};
  if (colours == PHOTOMETRIC_PALETTE) picture.notes.emplace_back("its palette is looked up");
  if (bits == 16) {
    TG_TRY(check_tiff_range(picture.image));
    picture.notes.emplace_back("its 16-bit samples are read to 8 bits");
  }
  if (TIFFLastDirectory(tiff.get()) == 0) picture.notes.emplace_back("only its first page is read");
  return picture;
}

}  // namespace tegula
