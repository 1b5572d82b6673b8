#pragma once

#include "graph/graph.h"

// What a model says about the pixels that its inputs take.
namespace tegula {

/// A convention that many models share. Its means and deviations are in the order R, G, B.
struct UsualPixels {
  std::string name;
  std::string known_from;
  PixelConvention convention;
};
const std::vector<UsualPixels>& usual_pixels();

/// The one that the graph stores, or else the one that the input's quantized range shows. Its mean
/// and deviation are empty if neither says, and for integers with no scale.
PixelConvention pixel_convention_of(const Graph& graph, size_t input);

void set_pixel_convention(Graph& graph, size_t input, PixelConvention convention);

/// What to store of a convention from a model's metadata. Writers of metadata copy it from the
/// float model, so it may not suit an integer input. Then, or if it makes no sense, this is empty.
PixelConvention suited_to(const Tensor& input, PixelConvention stated);

/// The lowest and highest real numbers that a pixel of any channel becomes.
std::pair<double, double> real_range(const PixelConvention& convention);

/// As in "pixels 0 to 255 become -1 to 1". The mean and deviation must be known.
std::string describe_scaling(const PixelConvention& convention);

}  // namespace tegula
