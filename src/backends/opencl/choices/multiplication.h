#pragma once

#include "backends/opencl/device.h"
#include "backends/opencl/kernel.h"

namespace tegula::opencl {

/// Gives a kernel `$MULTIPLY(sums, x, w, floats)` of multiplications.cl, the type `$SUMS`, and
/// `$TOTALS(sums)`, which has one sum for each of the `$WIDE` words of `w`. No multiplication means
/// float32.
void add_multiplication(Piece& kernel, std::optional<Multiplication> multiplication);

/// What the multiplication adds to each int8 of `x`.
inline int32_t input_gain(Multiplication multiplication) {
  return is_one_of(multiplication, {Multiplication::kQualcomm, Multiplication::kVnni}) ? 128 : 0;
}

/// Whether `w` may have more than four words.
inline bool takes_long_vectors(std::optional<Multiplication> multiplication) {
  return !multiplication || multiplication == Multiplication::kVnni;
}

/// For a device with no instruction for dot products.
inline Multiplication plain_multiplication(const Limits& limits) {
  return limits.is_processor() ? Multiplication::kPairs : Multiplication::kFloats;
}

/// Whether it builds on the device, and gives the right sums for words that hold every int8.
bool multiplies_exactly(const OpenDevice& device, Multiplication multiplication);

/// The device's dot product if it has one that passes that test, which is run once in a process.
Multiplication best_multiplication(const OpenDevice& device);

}  // namespace tegula::opencl
