#pragma once

#include "toolchain/options.h"

namespace tegula::toolchain {

/// Inputs with their values as data.
using FreeSample = std::vector<Tensor>;

/// The calibration's samples for a model whose sizes stay free, each with a batch of 1 where that
/// is free. A mask, positions and an empty past are supplied where the samples have none.
Result<std::vector<FreeSample>> read_free_samples(const Options& options,
                                                  const DeclaredPorts& declared);

}  // namespace tegula::toolchain
