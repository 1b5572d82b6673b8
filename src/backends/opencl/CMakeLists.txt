# The rounding rules are compiled into every program, as text.
set(rules "")
set(embedded ${PROJECT_SOURCE_DIR}/embedded)
foreach(header ${CMAKE_CURRENT_SOURCE_DIR}/exact_division.cl ${embedded}/rounding.h
               ${embedded}/float_rules.h ${embedded}/binary.h ${embedded}/row_functions.h)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
  file(READ ${header} text)
  string(REGEX REPLACE "#include \"embedded/[a-z_]+.h\"" "" text "${text}")
  string(APPEND rules "${text}")
endforeach()
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/opencl_rules.inc
     CONTENT "R\"rules(@rules@)rules\"\n" @ONLY)

tegula_library(opencl_run
  SOURCES backend.cpp device.cpp driver.cpp executable.cpp program.cpp program_cache.cpp text.cpp work.cpp
          ops/binary.cpp ops/convolution.cpp ops/depthwise.cpp ops/elementwise.cpp ops/indexing.cpp
          ops/matmul.cpp ops/pool.cpp ops/products.cpp ops/reduce.cpp ops/resize.cpp
          ops/row_scaling.cpp ops/softmax.cpp ops/strided_copy.cpp
  USES backends PRIVATE ${CMAKE_DL_LIBS})
target_include_directories(tegula_opencl_run SYSTEM PRIVATE ${OPENCL_HEADERS} ${PROJECT_BINARY_DIR}/generated)
tegula_library(opencl_compile SOURCES compile_half.cpp USES opencl_run)
tegula_optimise(opencl_run -Os)
