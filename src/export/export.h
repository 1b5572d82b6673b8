#pragma once

#include "graph/graph.h"

// Writes a graph in a format that other runtimes read. The graph must have no loops. An error names
// every layer that the format cannot express.
namespace tegula::exporting {

struct Exported {
  std::vector<uint8_t> file;
  /// For each input and each output: the graph's axis at each axis of the file's. Empty where the
  /// order is the same.
  std::vector<Shape> input_axes, output_axes;
  std::vector<std::string> notes;  ///< How the file's inputs and outputs differ from the graph's.
  /// Each names layers whose results the file cannot give bit for bit, and says why.
  std::vector<std::string> inexact;
};

/// With built-in operators alone. Maps that the source has as NCHW become NHWC.
Result<Exported> to_tflite(Graph graph);

/// Quantized tensors become pairs of QuantizeLinear and DequantizeLinear. Each state becomes one
/// more input and one more output, after the graph's own.
Result<Exported> to_onnx(Graph graph);

}  // namespace tegula::exporting
