tegula_library(base
  SOURCES bytes.cpp elements.cpp file.cpp file_set.cpp fork.cpp program.cpp shape.cpp text.cpp
          wakeup.cpp
  PRIVATE PkgConfig::xxhash)
target_link_libraries(tegula_base PUBLIC fmt::fmt tl::expected)
