tegula_library(graph SOURCES builder.cpp composites.cpp copies.cpp graph.cpp infer.cpp loops.cpp declared_ports.cpp needed.cpp numerics.cpp quantization.cpp
                             input_pixels.cpp picture_axes.cpp samples.cpp validate.cpp USES weights embedded)
