tegula_library(import_openvino
  SOURCES import.cpp read.cpp ops/arithmetic.cpp bodies.cpp ops/control.cpp ops/detection.cpp ops/fake_quantize.cpp ops/layout.cpp ops/priors.cpp ops/recurrent.cpp ops/table.cpp
          ops/windows.cpp
  USES import_onnx PRIVATE pugixml::pugixml)
