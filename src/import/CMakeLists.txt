tegula_library(import SOURCES arithmetic.cpp assembler.cpp budget.cpp cut.cpp empty.cpp fourier.cpp loops.cpp problems.cpp stages/driver.cpp stages/stage.cpp float64.cpp folding.cpp
                              indexing.cpp movement.cpp options.cpp recognize.cpp size_trace.cpp
                              module_names.cpp source_memory.cpp
                              transposed.cpp value.cpp
               USES registry)
add_subdirectory(onnx)
add_subdirectory(openvino)

set(sources
  import.cpp metadata.cpp model_file.cpp operator.cpp operator_names.cpp sample_recipes.cpp
  samples.cpp scaling.cpp selection.cpp signatures.cpp sparsity.cpp stages.cpp translation.cpp
  ops/activations.cpp ops/binary.cpp ops/control.cpp ops/conversions.cpp ops/detection.cpp ops/ethos.cpp
  ops/fixed_point.cpp ops/indexing.cpp ops/layout.cpp ops/lstm.cpp ops/normalization.cpp
  ops/products.cpp ops/recurrent.cpp ops/reductions.cpp ops/resampling.cpp ops/signal.cpp ops/slicing.cpp ops/unpooling.cpp
  ops/table.cpp ops/weighted.cpp)
list(TRANSFORM sources PREPEND tflite/)
tegula_library(import_tflite SOURCES ${sources} USES import)
tegula_schema(import_tflite tflite/tflite.fbs)
tegula_schema(import_tflite tflite/metadata.fbs)
# Otherwise reading a FlexBuffer needs more of FlatBuffers than its headers.
target_compile_definitions(tegula_import_tflite PRIVATE FLATBUFFERS_LOCALE_INDEPENDENT=0)
