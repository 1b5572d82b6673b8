#pragma once

#include "compiler/quantize/input_moments.h"
#include "graph/graph.h"

namespace tegula::quantize {

struct BlockForm {
  int64_t bits = 8;
  int64_t block = 32;  ///< So many weights of a row share a scale.
};

/// As ONNX Runtime's MatMulNBits has them.
struct RoundedBlocks {
  BlockForm form;
  Bytes steps;       ///< Unsigned, about the middle of their range. Rows are whole blocks.
  Bytes scales;      ///< In bfloat16. Half are negative, since a range has one more step below 0.
  double error = 0;  ///< Relative: of the results given the moments, or else of the weights.
};

/// Each block gets the scale with the least error. With moments, errors count by their inputs'
/// power, and each is passed on to the weights whose inputs vary with its own.
RoundedBlocks round_blocks(const Tensor& weights, BlockForm form, const InputMoments* moments);

}  // namespace tegula::quantize
