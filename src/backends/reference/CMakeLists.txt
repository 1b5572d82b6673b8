tegula_library(reference
  SOURCES reference.cpp ops/binary.cpp ops/convolution.cpp ops/matmul.cpp ops/pool.cpp
          ops/reduce.cpp ops/strided_copy.cpp
  USES plain)
