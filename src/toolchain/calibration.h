#pragma once

#include "compiler/quantize/quantize.h"
#include "data/input_source.h"
#include "toolchain/options.h"

namespace tegula::toolchain {

/// By input: the files of the options' calibration, or their samples.
Result<std::vector<std::vector<data::SampleFile>>> sample_files(const Options& options,
                                                                const data::ModelPorts& ports);

/// From the options' samples, or from the files in their folder and those below it.
/// An array may hold many samples. With several inputs, each has a folder of its name, or files
/// called `input_<i>` or by its name.
/// The graph is told how its pictures were read, so that its package reads others in the same way.
Result<std::vector<quantize::Sample>> read_samples(const Options& options, Graph& graph);

}  // namespace tegula::toolchain
