tegula_library(mcu_run
  SOURCES lowering.cpp mcu.cpp  ops/binary.cpp ops/convolution.cpp ops/elementwise.cpp
          ops/float64.cpp ops/indexing.cpp ops/matmul.cpp ops/movement.cpp ops/pool.cpp
          ops/reduce.cpp ops/rows.cpp
  USES plain)
tegula_library(mcu_compile
  SOURCES compile_half.cpp program.cpp firmware/manifest.cpp firmware/model_source.cpp
          firmware/project.cpp
  USES mcu_run plan split PRIVATE nlohmann_json::nlohmann_json)
tegula_optimise(mcu_run -Os)
