tegula_library(package SOURCES package.cpp USES graph)
tegula_optimise(package -Os)
