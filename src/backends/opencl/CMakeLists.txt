# Every program starts with these, as text without their comments and indentation.
set(rules "")
set(embedded ${PROJECT_SOURCE_DIR}/embedded)
set(own prelude.cl multiplications.cl exact_division.cl)
list(TRANSFORM own PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
foreach(header ${own} ${embedded}/rounding.h ${embedded}/float_rules.h ${embedded}/binary.h
               ${embedded}/row_functions.h)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
  file(READ ${header} text)
  string(REGEX REPLACE "#include \"embedded/[a-z_]+.h\"|/\\*[^*]*\\*+([^/*][^*]*\\*+)*/" "" text "${text}")
  string(REGEX REPLACE "\n[ \n]+" "\n" text "${text}")
  string(APPEND rules "${text}")
endforeach()
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/opencl_rules.inc
     CONTENT "R\"rules(@rules@)rules\"\n" @ONLY)

tegula_library(opencl_run
  SOURCES backend.cpp cache_folder.cpp device.cpp driver.cpp executable.cpp kernel.cpp
          kernel_cache.cpp loaded_program.cpp program.cpp text.cpp units.cpp work.cpp
          choices/choice.cpp choices/chooser.cpp choices/defaults.cpp choices/multiplication.cpp
          ops/attention.cpp ops/binary.cpp ops/convert.cpp ops/convolution.cpp ops/depthwise.cpp
          ops/indexing.cpp ops/matmul.cpp ops/normalization.cpp ops/pool.cpp ops/products.cpp
          ops/reduce.cpp ops/resize.cpp ops/row_scaling.cpp ops/softmax.cpp ops/steps.cpp
          ops/strided_copy.cpp ops/teams.cpp ops/tiles.cpp ops/unary.cpp
  USES backends PRIVATE ${CMAKE_DL_LIBS})
target_include_directories(tegula_opencl_run SYSTEM PUBLIC ${OPENCL_HEADERS}
                                                    PRIVATE ${PROJECT_BINARY_DIR}/generated)
tegula_library(opencl_compile SOURCES compile_half.cpp tuning/peak.cpp tuning/tuner.cpp USES opencl_run)
tegula_optimise(opencl_run -Os)
