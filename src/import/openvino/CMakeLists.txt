tegula_library(import_openvino
  SOURCES import.cpp read.cpp ops/arithmetic.cpp ops/layout.cpp ops/recurrent.cpp ops/table.cpp
          ops/windows.cpp
  USES import_onnx PRIVATE pugixml::pugixml)
