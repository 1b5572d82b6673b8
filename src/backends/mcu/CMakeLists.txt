tegula_library(mcu_run
  SOURCES lowering.cpp mcu.cpp ops/binary.cpp ops/convolution.cpp ops/elementwise.cpp
          ops/float64.cpp ops/indexing.cpp ops/matmul.cpp ops/movement.cpp ops/packed_table.cpp
          ops/pool.cpp ops/reduce.cpp ops/rows.cpp
  USES plain)
tegula_library(mcu_compile
  SOURCES chains.cpp compile_half.cpp dead_channels.cpp program.cpp savings.cpp tasks.cpp
          firmware/library.cpp firmware/manifest.cpp firmware/model_header.cpp firmware/model_source.cpp
          firmware/project.cpp firmware/statements.cpp
  USES mcu_run plan split PRIVATE nlohmann_json::nlohmann_json)
tegula_optimise(mcu_run -Os)
