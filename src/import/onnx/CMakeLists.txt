tegula_library(import_onnx
  SOURCES growth.cpp last_position.cpp import.cpp input_scales.cpp operand.cpp operator.cpp ports.cpp read.cpp rewrite.cpp stages.cpp scope.cpp selection.cpp
          side_files.cpp tensors.cpp translate.cpp
          ops/activations.cpp ops/attention.cpp ops/binary.cpp ops/bits.cpp ops/choosing.cpp ops/linear_attention.cpp ops/random.cpp ops/scatter.cpp ops/control.cpp ops/convolution.cpp
          ops/einsum.cpp ops/fused_attention.cpp ops/fusions.cpp ops/indexing.cpp ops/layout.cpp
          ops/losses.cpp ops/matrices.cpp ops/normalization.cpp ops/pooling.cpp ops/products.cpp
          ops/qoperators.cpp ops/quantized.cpp ops/recurrent.cpp ops/reductions.cpp ops/resize.cpp
          ops/sampling.cpp ops/sequences.cpp ops/signal.cpp ops/table.cpp ops/windows.cpp
          ops/blocks.cpp ops/grouped_attention.cpp
  USES import)
target_include_directories(tegula_import_onnx SYSTEM PRIVATE ${PROTOZERO})
