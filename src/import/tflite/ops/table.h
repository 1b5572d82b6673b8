#pragma once

#include "graph/quantization.h"
#include "import/arithmetic.h"
#include "import/movement.h"
#include "import/tflite/operator.h"

// Each supported operator, with the function that lowers it to primitives. Formulas mix float and
// double exactly as the runtime that they follow does, because the last bit depends on it.
namespace tegula::tflite {

using Lowerings = std::map<std::string, std::function<void(const Operator&)>, std::less<>>;

const Lowerings& lowerings();

Lowerings activation_lowerings();
Lowerings binary_lowerings();
Lowerings control_lowerings();
Lowerings conversion_lowerings();
Lowerings detection_lowerings();
Lowerings ethos_lowerings();
Lowerings indexing_lowerings();
Lowerings layout_lowerings();
Lowerings lstm_lowerings();
Lowerings normalization_lowerings();
Lowerings recurrent_lowerings();
Lowerings reduction_lowerings();
Lowerings resampling_lowerings();
Lowerings slicing_lowerings();
Lowerings signal_lowerings();
Lowerings unpooling_lowerings();
Lowerings weighted_lowerings();

/// Refuses a ratio of scales that is not a number, or is out of any primitive's range.
Multiplier multiplier_for(double real);

}  // namespace tegula::tflite
