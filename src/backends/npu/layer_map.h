#pragma once

#include "backends/profile_row.h"

namespace tegula {

/// Per instruction of an NPU program, the layer that it belongs to, if any.
using LayerMap = std::vector<std::optional<LayerId>>;

Bytes encode_layer_map(const LayerMap& map);

/// The error says whether the map is missing, has the wrong size or has a bad index.
Result<LayerMap> decode_layer_map(ByteSpan bytes, size_t instructions, size_t layers);

}  // namespace tegula
