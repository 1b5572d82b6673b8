tegula_library(export
  SOURCES hybrids.cpp losses.cpp moves.cpp ports.cpp real_scales.cpp resizing.cpp
          simplify.cpp table_functions.cpp
  USES import)
tegula_library(export_tflite
  SOURCES tflite/elementwise.cpp tflite/export.cpp tflite/file.cpp tflite/model.cpp
          tflite/products.cpp tflite/programs.cpp tflite/rows.cpp tflite/table_forms.cpp tflite/tables.cpp
          tflite/translation.cpp tflite/windows.cpp
  USES export import_tflite)
target_include_directories(tegula_export_tflite SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/generated)
target_compile_definitions(tegula_export_tflite PRIVATE FLATBUFFERS_LOCALE_INDEPENDENT=0)
tegula_library(export_onnx
  SOURCES onnx/elementwise.cpp onnx/export.cpp onnx/file.cpp onnx/model.cpp onnx/products.cpp
          onnx/rows.cpp onnx/translation.cpp onnx/windows.cpp
  USES export_tflite)
target_include_directories(tegula_export_onnx SYSTEM PRIVATE ${PROTOZERO})
# They go through nodes, not through elements, and -O3 would only take longer to build.
tegula_optimise(export_tflite -O1)
tegula_optimise(export_onnx -O1)
