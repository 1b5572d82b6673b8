#pragma once

#include "graph/graph.h"

// Seeded graphs for what a microcontroller's compiler treats specially.
namespace tegula::testing {

/// Convolutions side by side, so that one build tries every path of the kernels on awkward sizes.
/// Some have weights of 4 bits, and some sums past 32.
Graph many_convolutions(uint32_t seed, DType type, int count);

/// A chain over tall pictures, with branches that join again, of the layers that can run in
/// stripes.
Graph tall_chain(uint32_t seed, DType type);

/// Such a chain of integers, in which many channels have no weights, or none that reads them.
Graph chain_with_dead_channels(uint32_t seed, DType type);

/// Tables of int16: smooth, mirrored, coarse, and noise.
Graph int16_tables();

}  // namespace tegula::testing
