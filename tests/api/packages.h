#pragma once

#include <cstdint>
#include <string>
#include <vector>

// Small packages as bytes. Nothing of the compiler shows here, since its names clash with those of
// the public C++ header.
namespace tegula::testing {

using Values = std::vector<int8_t>;

/// The demo model, with an input and the output that TensorFlow Lite gives it.
struct Demo {
  std::string path;
  Values input, output;
};
const Demo& demo();
std::string demo_package(const char* backends, const char* target = "npu1");

/// From one 1x6x6x3 input, four outputs: a convolution, its mean, the convolution again, and the
/// input itself.
std::string many_outputs(const char* backends);

/// Two convolutions from 1xSxSx8 to the same shape and zero point, so that it can follow itself.
/// It has one shape group per side S.
std::string filter(const char* backends, const std::vector<int64_t>& sides = {8},
                   const char* target = "npu1");

/// Forty convolutions of a 1x96x96x16 map.
std::string slow(const char* backends);

enum class Mixing { kMeanOverBatch, kJoinAlongBatch, kBatchMovedInward };
std::string mixes_samples(Mixing how);

/// Outputs the 1x4 input of the run before, starting from 7s.
std::string delay_line(const char* backends);

/// An ONNX source that adds two float inputs, whose sizes are "batch" and "length".
std::string sum_with_free_sizes();

std::string random_package(uint32_t seed);

}  // namespace tegula::testing
