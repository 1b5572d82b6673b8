tegula_library(base
  SOURCES bytes.cpp elements.cpp file.cpp file_set.cpp fork.cpp option_names.cpp pages.cpp
          program.cpp shape.cpp table.cpp text.cpp version.cpp wakeup.cpp
  PRIVATE PkgConfig::xxhash)
target_link_libraries(tegula_base PUBLIC fmt::fmt tl::expected)
target_include_directories(tegula_base SYSTEM PRIVATE ${FP16_HEADERS})
target_compile_definitions(tegula_base PRIVATE TEGULA_VERSION="${PROJECT_VERSION}")
tegula_small_file(table.cpp)
tegula_optimise(base -O2)
