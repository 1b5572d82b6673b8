#pragma once

#include "base/bytes.h"

namespace tegula {

/// The EXIF orientation of a JPEG, PNG or WebP file, 1 to 8. Where it is absent or damaged, 1:
/// upright.
int exif_orientation(ByteSpan file);

}  // namespace tegula
