#pragma once

#include "compiler/quantize/quantize.h"
#include "compiler/quantize/statistics.h"

namespace tegula::quantize {

/// A tensor has one scale, so its small channels get few steps. Where one convolution makes it and
/// others read it, this brings its channels nearer in size, and gives the readers' weights the
/// difference. That also moves a transformer's outliers into its weights.
void equalize(Graph& graph, std::span<const Survey> surveys, const Settings& settings);

}  // namespace tegula::quantize
