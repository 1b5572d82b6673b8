tegula_library(compiler SOURCES cancel_transpositions.cpp compiler.cpp fold_into_producers.cpp
                                fold_requantization.cpp fuse_gates.cpp fuse_padding.cpp shrink_biases.cpp independent_rows.cpp partition.cpp pins.cpp
                                passes.cpp prune.cpp source.cpp state_ties.cpp strip_wrappers.cpp support.cpp
                                decoders/attention.cpp decoders/block_weights.cpp decoders/cached_source.cpp
                                decoders/functions.cpp decoders/head_view.cpp
               USES compile_halves export package_file import_onnx import_openvino import_tflite)
tegula_library(quantize
  SOURCES quantize/calibration.cpp quantize/choices.cpp quantize/correlations.cpp quantize/curves.cpp
          quantize/equalize.cpp quantize/integer_forms.cpp quantize/only_weights.cpp
          quantize/output_error.cpp quantize/quantize.cpp quantize/rewrite.cpp quantize/search.cpp
          quantize/statistics.cpp quantize/tracer.cpp quantize/weights.cpp
          quantize/block_rounding.cpp quantize/input_moments.cpp quantize/source_matrices.cpp
  USES compiler export_tflite)
# It changes no result, and without it GCC leaves loops with comparisons scalar.
set_source_files_properties(quantize/block_rounding.cpp PROPERTIES COMPILE_OPTIONS -fno-trapping-math)
