#pragma once

#include "base/bytes.h"
#include "base/result.h"
#include "io/image.h"

namespace tegula {

/// BMP, PNG, JPEG, WebP, TIFF, or binary PGM or PPM, going by the first bytes alone.
bool is_picture(ByteSpan file);

struct Picture {
  Image image;
  std::vector<std::string> notes;  ///< Each conversion that was needed.
};

/// Decodes a picture upright, with 8 bits in each of `channels`, which is 1, 3 or 4. Transparent
/// pixels are composited over white, unless alpha is kept as the fourth channel.
Result<Picture> decode_picture(ByteSpan file, int64_t channels);

}  // namespace tegula
