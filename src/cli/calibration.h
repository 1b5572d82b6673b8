#pragma once

#include "cli/options.h"
#include "compiler/quantize/quantize.h"

namespace tegula::cli {

/// From pictures and arrays, in the folder and those below it. An array may hold many samples.
/// With several inputs, each has a folder of its name, or files called `input_<i>` or by its name.
/// The graph is told how its pictures were read, so that its package reads others in the same way.
Result<std::vector<quantize::Sample>> read_samples(const std::string& folder, Graph& graph,
                                                   const InputOptions& options);

}  // namespace tegula::cli
