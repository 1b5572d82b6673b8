cmake_minimum_required(VERSION 3.22)
project(tegula VERSION 0.1.0 LANGUAGES C CXX)

option(TEGULA_BUILD_TESTS "Build the tests and the calibration against silicon" ON)
option(TEGULA_PYTHON "Build the Python package; needs nanobind" OFF)
option(TEGULA_WERROR "Treat compiler warnings as errors" OFF)

include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Library.cmake)

add_subdirectory(embedded)
add_subdirectory(src)
if(TEGULA_PYTHON)
  add_subdirectory(python)
endif()
include(cmake/Install.cmake)

if(TEGULA_BUILD_TESTS)
  enable_testing()
  add_subdirectory(bench)
  add_subdirectory(examples)
  add_subdirectory(tests)
endif()
