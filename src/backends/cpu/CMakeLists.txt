tegula_library(cpu_run
  SOURCES bands.cpp cpu.cpp long_sums.cpp row_products.cpp convolution/regions.cpp convolution/float_weights.cpp
          ops/softmax.cpp convolution/strip_kernel.cpp convolution/depthwise_strips.cpp
          convolution/direct_depthwise.cpp convolution/epilogue.cpp convolution/one_output.cpp
          convolution/float_strips.cpp convolution/gemm_strips.cpp convolution/strips.cpp
          convolution/winograd.cpp ops/binary.cpp ops/convolution.cpp ops/functions.cpp
          ops/matmul.cpp ops/attention.cpp ops/blocks.cpp block_weights.cpp
          ops/pool.cpp ops/reduce.cpp ops/resize.cpp ops/strided_copy.cpp ops/arg_max.cpp
          ops/running_sum.cpp ops/weighted_rows.cpp
  USES plain)
set_source_files_properties(block_weights.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)
tegula_library(cpu_compile SOURCES compile_half.cpp USES cpu_run)
target_compile_options(tegula_cpu_run PRIVATE -fno-trapping-math -fno-math-errno)  # As in plain.
tegula_small_file(cpu.cpp)
