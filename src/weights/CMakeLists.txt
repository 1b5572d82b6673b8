tegula_library(weights SOURCES constant.cpp constant_pool.cpp recipes.cpp USES base kernels)
tegula_optimise(weights -O2)
