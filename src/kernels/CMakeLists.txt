tegula_library(kernels
  SOURCES caches.cpp copy.cpp elementwise.cpp pack.cpp rearrange.cpp requantizer.cpp select.cpp
          sum_estimate.cpp transpose.cpp window.cpp
          portable/float.cpp portable/integer.cpp portable/exact.cpp portable/decoder.cpp
  USES embedded PRIVATE CpuFeatures::cpu_features)

# Each set compiles the same generic loops under its own names and flags.
set_target_properties(tegula_kernels PROPERTIES UNITY_BUILD OFF)

# Only these may round differently from one set to the next.
set(inexact -ffp-contract=fast -fno-math-errno)
set_source_files_properties(portable/float.cpp PROPERTIES COMPILE_OPTIONS "${inexact}")

# Its loops are unrolled by hand, and -O3 would only copy them for each branch outside.
set(unrolled $<$<CONFIG:Release>:-O2>)
set_source_files_properties(portable/decoder.cpp PROPERTIES COMPILE_OPTIONS ${unrolled})
tegula_small_file(select.cpp)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(avx2 avx2/binary.cpp avx2/depthwise.cpp avx2/integer.cpp avx2/pair_gemm.cpp
           avx2/quad_gemm.cpp avx2/exact.cpp avx2/vnni.cpp)
  set(avx512 avx512/bytewise.cpp avx512/exact.cpp avx512/pair_gemm.cpp
             avx512/depthwise.cpp avx512/direct_depthwise.cpp avx512/quad_gemm.cpp
             avx512/saturating_gemm.cpp avx512/transpose.cpp avx512/decoder.cpp)
  # GCC 12 warns of the undefined vectors in its own intrinsics.
  set(avx512_flags -mavx512f -mavx512bw -mavx512dq -mavx512vl -mfma
                   $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized> -Wno-uninitialized)
  target_sources(tegula_kernels PRIVATE ${avx2} avx2/float.cpp avx2/halves.cpp avx2/decoder.cpp ${avx512} avx512/float.cpp)
  set_source_files_properties(${avx512} PROPERTIES COMPILE_OPTIONS "${avx512_flags}")
  set_source_files_properties(avx512/float.cpp PROPERTIES COMPILE_OPTIONS "${avx512_flags};${inexact}")
  set_source_files_properties(${avx2} PROPERTIES COMPILE_OPTIONS -mavx2)
  set_source_files_properties(avx2/halves.cpp PROPERTIES COMPILE_OPTIONS "-mavx2;-mf16c")
  set_source_files_properties(avx2/decoder.cpp PROPERTIES COMPILE_OPTIONS "-mavx2;-mfma;-mf16c;${unrolled}")
  set_source_files_properties(avx2/binary.cpp PROPERTIES COMPILE_OPTIONS "-mavx2;-mfma")
  set_source_files_properties(avx2/float.cpp PROPERTIES COMPILE_OPTIONS "-mavx2;-mfma;${inexact}")
  target_compile_definitions(tegula_kernels PRIVATE TEGULA_HAS_AVX)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64" AND CMAKE_SYSTEM_NAME MATCHES "Linux|Android")
  target_sources(tegula_kernels PRIVATE neon/integer.cpp neon/products.cpp neon/dot_products.cpp
                                        neon/matrix_products.cpp neon/decoder.cpp)
  # GCC's first scheduling pass moves loads so early that sums spill from their registers.
  set(in_order $<$<CXX_COMPILER_ID:GNU>:-fno-schedule-insns>)
  set_property(SOURCE portable/float.cpp APPEND PROPERTY COMPILE_OPTIONS "${in_order}")
  set_source_files_properties(neon/products.cpp neon/decoder.cpp PROPERTIES COMPILE_OPTIONS "${in_order}")
  set_source_files_properties(neon/dot_products.cpp PROPERTIES
                              COMPILE_OPTIONS "-march=armv8.2-a+dotprod;${in_order}")
  set_source_files_properties(neon/matrix_products.cpp PROPERTIES
                              COMPILE_OPTIONS "-march=armv8.2-a+dotprod+i8mm;${in_order}")
  target_compile_definitions(tegula_kernels PRIVATE TEGULA_HAS_NEON)
endif()
