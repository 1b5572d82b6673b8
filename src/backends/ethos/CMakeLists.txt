tegula_library(ethos_run
  SOURCES program.cpp target.cpp run/backend.cpp run/load.cpp run/memory.cpp run/profile.cpp
  USES plain plan)
tegula_optimise(ethos_run -Os)

set(sources
  blocks.cpp emitter.cpp lowering.cpp network.cpp schedule.cpp weights.cpp
  ops/copies.cpp ops/elementwise.cpp ops/resize.cpp ops/softmax.cpp ops/windows.cpp)
list(TRANSFORM sources PREPEND compile/)
tegula_library(ethos_compile
  SOURCES ${sources} compile_half.cpp firmware/firmware.cpp report.cpp
  USES ethos_run split ethos_writer PRIVATE nlohmann_json::nlohmann_json)
tegula_optimise(ethos_compile -O2)
