tegula_library(package SOURCES layer_map.cpp package.cpp parameters.cpp read.cpp write.cpp USES graph)
tegula_schema(package package.fbs)
