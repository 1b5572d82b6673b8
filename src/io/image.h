#pragma once

#include <cstdint>
#include <vector>

namespace tegula {

/// Rows of pixels, each grey, or R, G, B, or those and alpha.
struct Image {
  int64_t height = 0;
  int64_t width = 0;
  int64_t channels = 0;
  std::vector<uint8_t> pixels;
};

/// Undoes an EXIF orientation, 1 to 8.
Image upright(const Image& image, int orientation);

/// Composites an RGBA picture over white.
Image on_white(const Image& image);

/// Converts RGB to grey, with the weights of ITU-R BT.601.
Image to_grey(const Image& image);

// Each is bilinear, with the filter widened when shrinking so that every source pixel counts.

Image stretch(const Image& image, int64_t height, int64_t width);
/// The whole picture in its own proportions, centred on black.
Image pad(const Image& image, int64_t height, int64_t width);
/// The largest middle part that has the new proportions.
Image crop(const Image& image, int64_t height, int64_t width);

// Each gives the pixels of OpenCV's `resize`, which reads only the four nearest.

Image stretch_as_opencv(const Image& image, int64_t height, int64_t width);
/// The picture is first centred on a black square, whatever the new proportions.
Image stretch_square_as_opencv(const Image& image, int64_t height, int64_t width);

}  // namespace tegula
