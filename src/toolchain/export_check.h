#pragma once

#include "export/export.h"
#include "toolchain/options.h"

namespace tegula::toolchain {

/// How far one output of an exported file is from the model's own.
struct ExportDifference {
  std::string output;
  int64_t values = 0;
  int64_t different = 0;
  double largest = 0;  ///< In steps, where `step` is above 0.
  double step = 0;     ///< Of an output that is quantized, or is dequantized at the end.
  double error = 0;    ///< The root mean square of the differences, relative to that of the values.
};

/// Reads the file back, and runs it and the graph on the same samples, one after another.
Result<std::vector<ExportDifference>> compare_export(const Graph& graph,
                                                     const exporting::Exported& exported,
                                                     const Bytes& file,
                                                     std::span<const quantize::Sample> samples,
                                                     int threads);

}  // namespace tegula::toolchain
