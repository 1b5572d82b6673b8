tegula_library(reference_run
  SOURCES reference.cpp ops/binary.cpp ops/convolution.cpp ops/matmul.cpp ops/pool.cpp
          ops/reduce.cpp ops/strided_copy.cpp
  USES plain)
tegula_library(reference_compile SOURCES compile_half.cpp USES reference_run)
tegula_optimise(reference_run -O2)
