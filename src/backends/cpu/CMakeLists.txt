tegula_library(cpu
  SOURCES bands.cpp cpu.cpp long_sums.cpp convolution/core.cpp convolution/depthwise_core.cpp
          convolution/direct_depthwise.cpp convolution/finish.cpp convolution/one_output.cpp
          convolution/float_core.cpp convolution/gemm_core.cpp convolution/strips.cpp
          convolution/winograd.cpp ops/binary.cpp ops/convolution.cpp ops/functions.cpp
          ops/matmul.cpp ops/pool.cpp ops/reduce.cpp ops/resize.cpp ops/strided_copy.cpp
  USES plain)
