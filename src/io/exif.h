#pragma once

#include "base/bytes.h"

namespace tegula {

/// The EXIF orientation of a JPEG or PNG file, 1 to 8. Where it is absent or damaged, 1: upright.
int exif_orientation(ByteSpan file);

}  // namespace tegula
