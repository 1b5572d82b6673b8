#pragma once

#include <set>

#include "compiler/quantize/quantize.h"
#include "compiler/quantize/statistics.h"

// Rewrites of the float graph that keep its results, after which more of it suits integers.
namespace tegula::quantize {

/// Results whose nodes are to be in integers, whatever the usual rules say.
struct Forced {
  std::set<TensorId> integers;
  std::set<TensorId> in_16_bits;
};

/// A product with one constant for each channel, as at the end of a layer normalisation, becomes a
/// depthwise convolution. That has a scale for each channel, and so loses nothing.
void make_scalings_convolutions(Graph& graph, const Settings& settings);

/// The variances of a transformer's rows differ by more than 16 bits hold. A normalisation gives
/// the same for a row at any size, so each row is first scaled to a largest value of about 1.
void stabilize_normalizations(Graph& graph, std::span<const Survey> surveys,
                              const Settings& settings, Forced& forced);

/// A mask of minus infinity before a softmax becomes one that is just low enough.
void soften_masks(Graph& graph, std::span<const Survey> surveys, const Settings& settings,
                  Forced& forced);

}  // namespace tegula::quantize
