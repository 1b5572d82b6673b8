#pragma once

#include "data/frame_reader.h"
#include "runtime/context.h"
#include "toolchain/options.h"

namespace tegula::toolchain {

using data::InputFile;

/// The inputs' shapes, with each free size taken from its array. Nothing if some file does not
/// tell.
std::optional<ShapeSet> shapes_from_arrays(const Graph& declared, std::span<const InputFile> files,
                                           std::optional<Layout> layout);

struct Fit {
  int64_t group = 0;
  int64_t batch = 1;
};

/// The shape group that the arrays fit with the fewest repeats, or else the first.
Fit fit_of(const Package& package, std::span<const InputFile> files, std::optional<Layout> layout);

Shape with_batch(Shape shape, int64_t batch);
InputSpec spec_of(const Graph& graph, size_t input, int64_t batch);

/// The bytes of each input. They are seeded random values where there are no files. Also does what
/// --save-input asks.
Result<std::vector<Input>> read_inputs(const Graph& graph, int64_t batch,
                                       std::span<const InputFile> files, const Options& options);

}  // namespace tegula::toolchain
