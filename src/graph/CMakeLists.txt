tegula_library(graph SOURCES builder.cpp copies.cpp graph.cpp infer.cpp needed.cpp numerics.cpp quantization.cpp
                             samples.cpp validate.cpp USES base embedded)
