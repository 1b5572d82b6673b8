#include "import/onnx/ops/table.h"

namespace tegula::onnx {

const Lowerings& lowerings() {
  static const Lowerings table = [] {
    Lowerings all;
    for (const auto family :
         {activation_lowerings,  attention_lowerings,        binary_lowerings,
          bit_lowerings,         choosing_lowerings,         linear_attention_lowerings,
          random_lowerings,      scatter_lowerings,          control_lowerings,
          convolution_lowerings, einsum_lowerings,           fused_attention_lowerings,
          fusion_lowerings,      indexing_lowerings,         layout_lowerings,
          loss_lowerings,        matrix_lowerings,           normalization_lowerings,
          pooling_lowerings,     qoperator_lowerings,        quantized_lowerings,
          recurrent_lowerings,   reduction_lowerings,        resize_lowerings,
          sampling_lowerings,    sequence_lowerings,         signal_lowerings,
          block_lowerings,       grouped_attention_lowerings}) {
      all.merge(family());
    }
    return all;
  }();
  return table;
}

}  // namespace tegula::onnx
