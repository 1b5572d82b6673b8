tegula_library(plain
  SOURCES bits.cpp random.cpp suppression.cpp detection.cpp elementwise.cpp float64.cpp indexing.cpp resize.cpp row_scaling.cpp
          softmax.cpp ethos_job.cpp
  USES backends ethos_emulator)
tegula_small_file(ethos_job.cpp)
# Neither changes a result, and without them GCC leaves loops with comparisons or roots scalar.
target_compile_options(tegula_plain PRIVATE -fno-trapping-math -fno-math-errno)
# Sorting gains nothing from -O3 but size.
set_source_files_properties(indexing.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)
