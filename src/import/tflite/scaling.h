#pragma once

#include "graph/graph.h"

// The multipliers that TensorFlow Lite makes of tensors' scales. The importer, the quantizer and
// the exporter all go by these, so that a model keeps its bytes from one to the next.
namespace tegula::tflite {

/// Both inputs are rescaled to twice the larger of their scales. The raw result has that scale to
/// the power `power`.
Binary::Scaling aligned_scaling(float a, float b, float output, int headroom_bits, int power = 1);

/// Of ADD and SUB.
inline int sum_headroom_bits(DType type) { return type == DType::kInt16 ? 15 : 20; }

/// It divides the quantized multiplier, not the real one, and the two round differently.
Multiplier mean_multiplier(float input, float output, int64_t count);

/// From the steps of an 8-bit input to Q5.26.
Multiplier softmax_multiplier(float input, double beta);

/// An int16 softmax's curves cover this much of its input in one step.
inline constexpr double kInt16SoftmaxStep = 10.0 / 65535;
/// TFLite Micro computes them in float32.
std::array<std::vector<int16_t>, 2> int16_softmax_curves(Numerics numerics);

}  // namespace tegula::tflite
