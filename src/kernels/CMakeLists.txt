tegula_library(kernels SOURCES copy.cpp elementwise.cpp pack.cpp portable.cpp select.cpp window.cpp
               USES embedded)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(avx2 avx2/depthwise.cpp avx2/elementwise.cpp avx2/gemm.cpp)
  target_sources(tegula_kernels PRIVATE ${avx2} avx2/float.cpp)
  set_source_files_properties(${avx2} PROPERTIES COMPILE_OPTIONS -mavx2)
  set_source_files_properties(avx2/float.cpp PROPERTIES COMPILE_OPTIONS "-mavx2;-mfma;-ffp-contract=fast")
  target_compile_definitions(tegula_kernels PRIVATE TEGULA_HAS_AVX2)
endif()
