tegula_library(cpu
  SOURCES cpu.cpp convolution/float_core.cpp convolution/integer_cores.cpp convolution/strips.cpp
          ops/binary.cpp ops/convolution.cpp ops/matmul.cpp ops/pool.cpp ops/reduce.cpp
          ops/strided_copy.cpp
  USES plain)
