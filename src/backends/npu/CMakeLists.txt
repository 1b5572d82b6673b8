tegula_library(npu_run
  SOURCES layer_map.cpp program.cpp run/card.cpp run/explanation.cpp run/load.cpp run/npu.cpp
          run/profile.cpp run/roofline.cpp
  USES backends emulator)

set(sources
  compile.cpp control_writer.cpp copy_tiles.cpp descriptors.cpp filter.cpp wave.cpp array_layout.cpp
  lower.cpp lowering.cpp repacking.cpp residency.cpp resident_program.cpp router.cpp
  row_schedule.cpp script.cpp tile_schedule.cpp window_candidate.cpp window_waves.cpp
  window_schedule.cpp window_script.cpp window_tiling.cpp
  byte_map.cpp folding.cpp layout_search.cpp tile_work.cpp bottleneck/plan.cpp bottleneck/schedule.cpp bottleneck/script.cpp
  ops/binary.cpp ops/convolution.cpp ops/lookup.cpp ops/matmul.cpp ops/pool.cpp ops/reduce.cpp
  ops/block_product.cpp ops/resize.cpp ops/rows.cpp ops/wide_lookup.cpp
  ops/softmax.cpp ops/strided_copy.cpp ops/transposition.cpp ops/window.cpp)
list(TRANSFORM sources PREPEND compile/)
tegula_library(npu_compile
  SOURCES ${sources} compile_half.cpp firmware/device_image.cpp firmware/firmware.cpp
          report/programs.cpp report/targets.cpp
  USES npu_run card split PRIVATE nlohmann_json::nlohmann_json)

add_subdirectory(card)
tegula_optimise(npu_run -Os)
