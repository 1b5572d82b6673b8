#pragma once

#include "io/picture.h"

// The picture formats that have a library of their own.
namespace tegula {

/// As its file has it, but with four channels.
struct StoredPicture : Picture {
  int channels = 4;  ///< In the file: grey or R, G, B, and then perhaps alpha.
  int orientation = 1;
};

Status check_picture_size(int64_t width, int64_t height);
tl::unexpected<Error> damaged_picture();
/// For 16-bit samples that would be almost black in 8 bits.
tl::unexpected<Error> too_dark_for_8_bits(int highest);

bool is_tiff(ByteSpan file);
/// The first page.
Result<StoredPicture> decode_tiff(ByteSpan file);

bool is_webp(ByteSpan file);
Result<StoredPicture> decode_webp(ByteSpan file);

}  // namespace tegula
