# Apart, so that a program that only runs packages links no compiler.
tegula_library(npu_run SOURCES run/card.cpp run/npu.cpp USES backends package emulator)

set(sources
  compile.cpp control_writer.cpp copy_tiles.cpp descriptors.cpp filter.cpp job.cpp layout.cpp
  lower.cpp lowering.cpp repacking.cpp residency.cpp resident_program.cpp router.cpp
  row_schedule.cpp script.cpp tile_schedule.cpp window_candidate.cpp window_jobs.cpp
  window_schedule.cpp window_script.cpp window_tiling.cpp
  ops/binary.cpp ops/convolution.cpp ops/lookup.cpp ops/matmul.cpp ops/pool.cpp ops/reduce.cpp
  ops/softmax.cpp ops/strided_copy.cpp ops/window.cpp)
list(TRANSFORM sources PREPEND compile/)
tegula_library(npu_compile SOURCES ${sources} USES backends package isa plan)
