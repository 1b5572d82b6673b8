#pragma once

#include <cstdint>
#include <vector>

namespace tegula {

enum class Resizing : uint8_t { kStretch, kPad, kCrop, kNone };

/// How a picture becomes an input: each pixel, from 0 to 255, gives (pixel - mean) / deviation.
struct PixelConvention {
  std::vector<double> mean;       ///< One value, or one for each of the input's channels.
  std::vector<double> deviation;  ///< The same. Both are empty where nothing says.
  bool bgr = false;
  Resizing resize = Resizing::kStretch;

  bool operator==(const PixelConvention&) const = default;
};

}  // namespace tegula
