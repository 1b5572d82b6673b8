#pragma once

#include "data/frame_reader.h"
#include "toolchain/options.h"

// Which file is for which input.
namespace tegula::toolchain {

/// From the options' `inputs`, which may be folders, or their `input_data`. Paths that are not
/// given with a name take the free inputs in order. Empty if the options give none.
Result<std::vector<data::FileGroup>> input_groups(const data::ModelPorts& ports,
                                                  const Options& options);

/// For a command that runs its model on one sample. Empty if the options give none.
Result<data::Frame> only_frame(const data::ModelPorts& ports, const Options& options);

/// Whether any of the options' `inputs` is a folder.
bool names_a_folder(const Options& options);

}  // namespace tegula::toolchain
