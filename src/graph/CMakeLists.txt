tegula_library(graph SOURCES builder.cpp graph.cpp infer.cpp quantization.cpp samples.cpp USES base embedded)
