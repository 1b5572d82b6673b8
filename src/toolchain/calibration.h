#pragma once

#include "compiler/quantize/quantize.h"
#include "toolchain/options.h"

namespace tegula::toolchain {

/// From the options' samples, or from the files in their folder and those below it.
/// An array may hold many samples. With several inputs, each has a folder of its name, or files
/// called `input_<i>` or by its name.
/// The graph is told how its pictures were read, so that its package reads others in the same way.
Result<std::vector<quantize::Sample>> read_samples(const Options& options, Graph& graph);

}  // namespace tegula::toolchain
