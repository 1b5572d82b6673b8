#pragma once

#include "compiler/pins.h"
#include "import/options.h"
#include "io/input.h"

namespace tegula::cli {

/// What the commands that take a model have in common.
struct Options {
  std::string model;
  std::optional<std::vector<Backend>> backends;
  std::vector<Pin> pins;
  std::optional<std::string> target;
  std::vector<ShapeSet> shapes;
  std::optional<Numerics> numerics;
  std::string signature;
  std::vector<std::string> outputs;
  bool wants_int8_io = false;
  std::optional<std::string> calibration;   ///< Set to quantize, by the samples in that folder.
  std::optional<double> max_error_percent;  ///< At any output, once quantized.
  std::optional<int> device;
  bool prefers_npu = false;  ///< For a source model, where no backends are given.
  int threads = 1;
  bool json = false;
  std::vector<std::string> inputs;
  InputOptions input_options;
  std::optional<std::string> save_input;
};

}  // namespace tegula::cli
