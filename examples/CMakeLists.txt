# This folder also builds on its own, against an installed tegula.
cmake_minimum_required(VERSION 3.22)
project(tegula_examples LANGUAGES C CXX)

if(NOT TARGET tegula::tegula)
  find_package(tegula REQUIRED)
endif()

# tegula::run is the smaller library, which runs packages alone.
add_executable(classify classify.c)
target_link_libraries(classify PRIVATE tegula::run)

add_executable(pipeline pipeline.cpp)
target_compile_features(pipeline PRIVATE cxx_std_17)
target_link_libraries(pipeline PRIVATE tegula::tegula)

add_executable(decode decode.c)
target_link_libraries(decode PRIVATE tegula::tegula)
