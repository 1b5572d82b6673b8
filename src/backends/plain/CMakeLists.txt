tegula_library(plain
  SOURCES bits.cpp random.cpp suppression.cpp detection.cpp elementwise.cpp float64.cpp indexing.cpp resize.cpp row_scaling.cpp
          softmax.cpp ethos_job.cpp cache.cpp normalization.cpp rotation.cpp
  USES backends ethos_emulator)
tegula_small_file(ethos_job.cpp)
tegula_small_file(random.cpp)
# Neither changes a result, and without them GCC leaves loops with comparisons or roots scalar.
target_compile_options(tegula_plain PRIVATE -fno-trapping-math -fno-math-errno)
# Sorting gains nothing from -O3 but size.
set_source_files_properties(indexing.cpp detection.cpp suppression.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)
# Its loops are long, so a second, narrower vector loop for their ends would only add size.
target_compile_options(tegula_plain PRIVATE $<$<CXX_COMPILER_ID:GNU>:--param=vect-epilogues-nomask=0>)
