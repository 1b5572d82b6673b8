#pragma once

#include "compiler/quantize/calibration.h"
#include "compiler/quantize/integer_forms.h"

namespace tegula::quantize {

struct Measured {
  QuantizedGraph quantized;
  AtOutputs errors;
};

/// The integer graph that meets the budget with the fewest tensors in 16 bits. Where none does,
/// it is one that comes near to the best there is. Only to meet the limit do layers stay float.
Result<Measured> search_integers(const Graph& graph, Calibration& calibration, const Forced& forced,
                                 const Settings& settings, Progress& progress);

}  // namespace tegula::quantize
