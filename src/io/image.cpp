#include "io/image.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace tegula {
namespace {

// Most models are trained and evaluated on pictures resized by Pillow. With this many bits in the
// weights, and the columns resampled before the rows, the pixels are identical to Pillow's.
constexpr int kWeightBits = 22;
constexpr int64_t kMostPixelsBetweenPasses = 1 << 24;

// Resamples the middle axis of [outer][from][inner].
std::vector<uint8_t> resample(const std::vector<uint8_t>& values, int64_t outer, int64_t from,
                              int64_t to, int64_t inner) {
  const double scale = static_cast<double>(from) / static_cast<double>(to);
  const double reach = std::max(scale, 1.0);
  std::vector<uint8_t> result(outer * to * inner);
  std::vector<double> shares;
  std::vector<int64_t> weights;
  for (int64_t position = 0; position < to; ++position) {
    const double centre = (static_cast<double>(position) + 0.5) * scale - 0.5;
    const int64_t first = std::max<int64_t>(std::llround(std::ceil(centre - reach)), 0);
    double total = 0;
    shares.clear();
    for (int64_t i = first; i < from && static_cast<double>(i) < centre + reach; ++i) {
      total += shares.emplace_back(1 - std::abs(static_cast<double>(i) - centre) / reach);
    }
    weights.clear();
    for (const double share : shares) {
      weights.push_back(std::llround(std::ldexp(share / total, kWeightBits)));
    }
    for (int64_t line = 0; line < outer * inner; ++line) {
      const uint8_t* source = &values[(line / inner * from + first) * inner + line % inner];
      int64_t sum = 1 << (kWeightBits - 1);
      for (int64_t i = 0; i < std::ssize(weights); ++i) sum += weights[i] * source[i * inner];
      result[(line / inner * to + position) * inner + line % inner] =
          std::min<int64_t>(sum >> kWeightBits, 255);
    }
  }
  return result;
}

Image blank(int64_t height, int64_t width, int64_t channels) {
  return {height, width, channels, std::vector<uint8_t>(height * width * channels)};
}

// Cuts off or adds black at the edges. An odd pixel is at the bottom or the right.
Image centred(const Image& image, int64_t height, int64_t width) {
  Image result = blank(height, width, image.channels);
  const int64_t rows = std::min(height, image.height);
  const int64_t columns = std::min(width, image.width);
  const auto start = [&](const Image& of, int64_t row) {
    return (((of.height - rows) / 2 + row) * of.width + (of.width - columns) / 2) * of.channels;
  };
  for (int64_t row = 0; row < rows; ++row) {
    std::copy_n(&image.pixels[start(image, row)], columns * image.channels,
                &result.pixels[start(result, row)]);
  }
  return result;
}

// `length` times a fraction, rounded, from 1 to `most`.
int64_t scaled(int64_t length, int64_t numerator, int64_t denominator, int64_t most) {
  return std::clamp<int64_t>((length * numerator + denominator / 2) / denominator, 1, most);
}

// The two rows or columns that OpenCV mixes, with weights in 2048ths.
struct Neighbours {
  std::array<int64_t, 2> at;
  std::array<int64_t, 2> weights;
};

Neighbours neighbours_of(int64_t position, int64_t from, int64_t to, bool is_column) {
  const double scale = 1 / (static_cast<double>(to) / static_cast<double>(from));
  auto centre = static_cast<float>((static_cast<double>(position) + 0.5) * scale - 0.5);
  if (is_column) centre = std::clamp(centre, 0.0F, static_cast<float>(from - 1));
  const auto first = static_cast<int64_t>(std::floor(centre));
  const float share = centre - std::floor(centre);
  return {{std::clamp<int64_t>(first, 0, from - 1), std::clamp<int64_t>(first + 1, 0, from - 1)},
          {std::llrint((1 - share) * 2048), std::llrint(share * 2048)}};
}

// Resizes the picture as if it were centred on a black canvas. The canvas is never allocated, since
// it can be huge.
Image canvas_as_opencv(const Image& image, int64_t rows, int64_t columns, int64_t height,
                       int64_t width) {
  const auto pixel = [&](int64_t row, int64_t column, int64_t channel) -> int64_t {
    row -= (rows - image.height) / 2;
    column -= (columns - image.width) / 2;
    if (row < 0 || row >= image.height || column < 0 || column >= image.width) return 0;
    return image.pixels[(row * image.width + column) * image.channels + channel];
  };
  Image result = blank(height, width, image.channels);
  for (int64_t i = 0; i < height * width; ++i) {
    const Neighbours y = neighbours_of(i / width, rows, height, false);
    const Neighbours x = neighbours_of(i % width, columns, width, true);
    for (int64_t channel = 0; channel < image.channels; ++channel) {
      int64_t quarters = 0;
      for (const int side : {0, 1}) {
        const int64_t along_row = x.weights[0] * pixel(y.at[side], x.at[0], channel) +
                                  x.weights[1] * pixel(y.at[side], x.at[1], channel);
        quarters += y.weights[side] * (along_row >> 4) >> 16;
      }
      result.pixels[i * image.channels + channel] = (quarters + 2) >> 2;
    }
  }
  return result;
}

}  // namespace

Image upright(const Image& image, int orientation) {
  const bool swaps_axes = orientation >= 5;
  const auto is_one_of = [&](std::array<int, 4> set) {
    return std::ranges::find(set, orientation) != set.end();
  };
  const bool mirrors_columns = is_one_of({2, 3, 7, 8});
  const bool mirrors_rows = is_one_of({3, 4, 6, 7});
  Image result = swaps_axes ? blank(image.width, image.height, image.channels)
                            : blank(image.height, image.width, image.channels);
  for (int64_t row = 0; row < image.height; ++row) {
    for (int64_t column = 0; column < image.width; ++column) {
      const int64_t y = mirrors_rows ? image.height - 1 - row : row;
      const int64_t x = mirrors_columns ? image.width - 1 - column : column;
      const int64_t to = swaps_axes ? x * result.width + y : y * result.width + x;
      std::copy_n(&image.pixels[(row * image.width + column) * image.channels], image.channels,
                  &result.pixels[to * image.channels]);
    }
  }
  return result;
}

Image on_white(const Image& image) {
  Image opaque = blank(image.height, image.width, 3);
  for (size_t i = 0; i < opaque.pixels.size(); ++i) {
    const uint8_t* rgba = &image.pixels[i / 3 * 4];
    opaque.pixels[i] = (rgba[i % 3] * rgba[3] + 255 * (255 - rgba[3]) + 127) / 255;
  }
  return opaque;
}

Image to_grey(const Image& image) {
  Image grey = blank(image.height, image.width, 1);
  for (size_t i = 0; i < grey.pixels.size(); ++i) {
    const uint8_t* rgb = &image.pixels[3 * i];
    grey.pixels[i] = (19595 * rgb[0] + 38470 * rgb[1] + 7471 * rgb[2] + (1 << 15)) >> 16;
  }
  return grey;
}

Image stretch(const Image& image, int64_t height, int64_t width) {
  // Widening a very tall picture first could take gigabytes.
  if (width > image.width && height < image.height &&
      image.height * width > kMostPixelsBetweenPasses) {
    return stretch({height, image.width, image.channels,
                    resample(image.pixels, 1, image.height, height, image.width * image.channels)},
                   height, width);
  }
  const std::vector<uint8_t> narrowed =
      resample(image.pixels, image.height, image.width, width, image.channels);
  return {height, width, image.channels,
          resample(narrowed, 1, image.height, height, width * image.channels)};
}

Image pad(const Image& image, int64_t height, int64_t width) {
  return centred(stretch(image, scaled(width, image.height, image.width, height),
                         scaled(height, image.width, image.height, width)),
                 height, width);
}

Image crop(const Image& image, int64_t height, int64_t width) {
  return stretch(centred(image, scaled(image.width, height, width, image.height),
                         scaled(image.height, width, height, image.width)),
                 height, width);
}

Image stretch_as_opencv(const Image& image, int64_t height, int64_t width) {
  return canvas_as_opencv(image, image.height, image.width, height, width);
}

Image stretch_square_as_opencv(const Image& image, int64_t height, int64_t width) {
  const int64_t side = std::max(image.height, image.width);
  return canvas_as_opencv(image, side, side, height, width);
}

}  // namespace tegula
