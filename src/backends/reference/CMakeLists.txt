tegula_library(reference_run
  SOURCES reference.cpp ops/attention.cpp ops/binary.cpp ops/blocks.cpp ops/convolution.cpp ops/matmul.cpp ops/pool.cpp
          ops/reduce.cpp ops/strided_copy.cpp
  USES plain)
tegula_library(reference_compile SOURCES compile_half.cpp USES reference_run)
tegula_optimise(reference_run -O2)
tegula_small_file(reference.cpp)
