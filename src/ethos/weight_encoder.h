#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace tegula::ethos {

/// For weights from -255 to 255, of which there is at least one. The size is a multiple of 16.
std::vector<uint8_t> encode_weights(std::span<const int16_t> weights);

}  // namespace tegula::ethos
