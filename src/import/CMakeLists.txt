tegula_library(import SOURCES options.cpp recognize.cpp USES graph)

tegula_library(import_tflite
  SOURCES tflite/import.cpp tflite/operator_names.cpp tflite/source_operator.cpp
          tflite/lower_arithmetic.cpp tflite/lower_movement.cpp tflite/lower_windows.cpp
  USES import)
tegula_schema(import_tflite tflite/tflite.fbs)
