tegula_library(mcu
  SOURCES lowering.cpp mcu.cpp program.cpp ops/binary.cpp ops/convolution.cpp ops/elementwise.cpp
          ops/float64.cpp ops/indexing.cpp ops/matmul.cpp ops/movement.cpp ops/pool.cpp
          ops/reduce.cpp ops/rows.cpp
  USES plain package plan)
