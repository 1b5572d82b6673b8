add_library(tegula_readers STATIC array_reader.cpp data_reader.cpp model_readers.cpp mutate.cpp
                                  ethos_readers.cpp npu_readers.cpp readers.cpp)
target_link_libraries(tegula_readers PUBLIC tegula_ethos_support tegula_toolchain)
target_sources(tegula_tests PRIVATE mutation_test.cpp)
target_link_libraries(tegula_tests PRIVATE tegula_readers)

# Every build compiles it, so that it is linted; only Clang can link it.
add_library(tegula_fuzz_entry OBJECT libfuzzer.cpp)
target_link_libraries(tegula_fuzz_entry PUBLIC tegula_readers)
if(TEGULA_FUZZ)
  add_executable(tegula_fuzz)
  target_link_libraries(tegula_fuzz PRIVATE tegula_fuzz_entry)
  target_link_options(tegula_fuzz PRIVATE -fsanitize=fuzzer)
  # libFuzzer learns constants from comparisons, which would only slow the arithmetic.
  foreach(folder io data graph package_file weights target isa)
    target_compile_options(tegula_${folder} PRIVATE -fsanitize-coverage=trace-cmp)
  endforeach()
endif()
