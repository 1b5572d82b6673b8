tegula_library(package SOURCES package.cpp USES graph)
