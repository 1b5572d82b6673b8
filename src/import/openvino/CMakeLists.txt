tegula_library(import_openvino SOURCES import.cpp operators.cpp read.cpp
               USES import_onnx PRIVATE pugixml::pugixml)
