#include <webp/decode.h>

#include "base/text.h"
#include "io/decoders.h"
#include "io/exif.h"

namespace tegula {

bool is_webp(ByteSpan file) {
  return file.size() >= 12 && as_text(file).starts_with("RIFF") &&
         as_text(file.subspan(8)).starts_with("WEBP");
}

Result<StoredPicture> decode_webp(ByteSpan file) {
  WebPBitstreamFeatures features;
  if (WebPGetFeatures(file.data(), file.size(), &features) != VP8_STATUS_OK) {
    return damaged_picture();
  }
  if (features.has_animation != 0) return fail("it is an animation; save its frames as pictures");
  TG_TRY(check_picture_size(features.width, features.height));
  std::vector<uint8_t> pixels(int64_t{4} * features.width * features.height);
  if (WebPDecodeRGBAInto(file.data(), file.size(), pixels.data(), pixels.size(),
                         4 * features.width) == nullptr) {
    return damaged_picture();
  }
  return StoredPicture{{{features.height, features.width, 4, std::move(pixels)}},
                       features.has_alpha != 0 ? 4 : 3,
                       exif_orientation(file)};
}

}  // namespace tegula
