find_package(GTest REQUIRED)
include(GoogleTest)

# The time goes into the product's code, so the tests' own need not be optimised hard.
add_compile_options($<IF:$<CONFIG:None>,-O0,-O1> -Wno-sign-compare)

add_library(tegula_test_support STATIC support/backend_ways.cpp support/graph_maker.cpp
                                       support/harness.cpp
                                       support/random_graphs.cpp)
target_include_directories(tegula_test_support PUBLIC .)
target_compile_definitions(tegula_test_support PRIVATE TEGULA_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(tegula_test_support
  PUBLIC tegula_compiler tegula_io tegula_runtime GTest::gmock GTest::gmock_main)

# Apart from the rest, so that they can be built for another processor.
add_executable(tegula_conformance_tests backends/conformance_test.cpp backends/host_primitives_test.cpp backends/cpu_test.cpp
                                        backends/cpu_shapes_test.cpp backends/decoders_test.cpp backends/edge_values_test.cpp
                                        backends/opencl_candidates_test.cpp
                                        import/real_models_test.cpp kernels/rounding_test.cpp)
target_link_libraries(tegula_conformance_tests PRIVATE tegula_test_support nlohmann_json::nlohmann_json)

add_executable(tegula_thread_tests backends/threads_test.cpp)
target_link_libraries(tegula_thread_tests PRIVATE tegula_backends GTest::gtest_main)
foreach(program tegula_conformance_tests tegula_thread_tests)
  target_sources(${program} PRIVATE backends/many_cores.cpp)
  target_link_options(${program} PRIVATE LINKER:--wrap=sched_getaffinity)
endforeach()

add_executable(tegula_tests
  backends/layer_sizes_test.cpp backends/opencl_test.cpp backends/opencl_tuning_test.cpp
  cli/opencl_test.cpp backends/placement_test.cpp backends/random_graph_test.cpp
  backends/schedule_test.cpp backends/npu_folding_test.cpp cli/cli_test.cpp emulator/silicon_test.cpp emulator/tampering_test.cpp
  emulator/transfer_test.cpp import/awkward_models_test.cpp import/refusal_test.cpp
  import/bad_models_test.cpp import/onnx_corners_test.cpp import/onnx_test.cpp cli/quantize_test.cpp
  cli/wrong_model_test.cpp compiler/passes_test.cpp io/picture_test.cpp
  io/input_test.cpp io/labels_test.cpp isa/isa_test.cpp package/package_test.cpp
  plan/arena_test.cpp runtime/profile_test.cpp target/aie_library_test.cpp
  target/target_file_test.cpp weights/constant_test.cpp weights/packing_test.cpp weights/pages_test.cpp
  compiler/composites_test.cpp)
# It takes in every name of `isa`, some of which primitives have too.
set_source_files_properties(isa/isa_test.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_compile_definitions(tegula_tests PRIVATE TEGULA_PROGRAM="$<TARGET_FILE:tegula>")
target_link_libraries(tegula_tests PRIVATE tegula_test_support tegula_calibration tegula_aie
                                           nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
add_dependencies(tegula_tests tegula)

# These see only the public headers.
add_executable(tegula_api_tests api/batch_test.cpp api/device_test.cpp api/flexible_test.cpp api/misuse_test.cpp
                                api/model_test.cpp api/process_test.cpp api/request_test.cpp
                                api/tools_test.cpp)
add_executable(tegula_allocation_test runtime/allocation_test.cpp)
add_library(tegula_test_packages STATIC api/packages.cpp)
target_link_libraries(tegula_test_packages PUBLIC tegula_test_support tegula::tegula)
target_link_libraries(tegula_api_tests PRIVATE tegula_test_packages)
target_compile_definitions(tegula_allocation_test PRIVATE TEGULA_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")
target_link_libraries(tegula_allocation_test PRIVATE tegula_test_packages)

# The whole toolchain, with one more folder in its list of backends.
set(registry ${PROJECT_SOURCE_DIR}/src/backends/registry)
add_executable(tegula_new_backend_test new_backend/new_backend_test.cpp new_backend/toy.cpp
                                       ${registry}/run_halves.cpp ${registry}/compile_halves.cpp)
set_target_properties(tegula_new_backend_test PROPERTIES UNITY_BUILD OFF)
tegula_backend_list(tegula_new_backend_test ${TEGULA_BACKENDS} toy)
target_link_libraries(tegula_new_backend_test PRIVATE tegula_test_support tegula_toolchain
                                                      nlohmann_json::nlohmann_json)

foreach(program tegula_conformance_tests tegula_tests tegula_api_tests tegula_allocation_test
                tegula_thread_tests tegula_new_backend_test)
  gtest_discover_tests(${program} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES)
endforeach()

add_subdirectory(ethos)
add_subdirectory(fuzz)

# Oclgrind interprets the kernels, and logs each bad access and data race.
add_test(NAME Conformance.Oclgrind
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/backends/under_oclgrind.sh $<TARGET_FILE:tegula_conformance_tests>)
add_test(NAME Candidates.Oclgrind
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/backends/under_oclgrind.sh $<TARGET_FILE:tegula_conformance_tests> "OpenCl/*")
set_tests_properties(Conformance.Oclgrind Candidates.Oclgrind PROPERTIES SKIP_RETURN_CODE 77)

add_subdirectory(files)
add_subdirectory(gpu)
add_subdirectory(report)
add_subdirectory(split)

add_executable(tegula_aie_header_test target/aie_header_test.c)
target_link_libraries(tegula_aie_header_test PRIVATE tegula_aie)
add_test(NAME AieLibrary.WorksFromC COMMAND tegula_aie_header_test)

# The examples on the demo's golden input. TensorFlow Lite gives it class 6.
set(golden ${CMAKE_CURRENT_SOURCE_DIR}/data/formats/package_1)
set(demo ${PROJECT_SOURCE_DIR}/demo/fashion_int8.tflite)
add_test(NAME Examples.C COMMAND classify ${golden}.tgl ${golden}.bin)
add_test(NAME Examples.Cpp COMMAND pipeline ${demo} ${golden}.bin)
set_tests_properties(Examples.C Examples.Cpp PROPERTIES PASS_REGULAR_EXPRESSION "^class 6\n")

# The file has three tokens, and then the six that ONNX Runtime continues them with.
file(STRINGS data/decoders/plain_greedy.txt greedy)
separate_arguments(greedy)
list(SUBLIST greedy 0 3 prompt)
list(SUBLIST greedy 3 6 continuation)
list(JOIN continuation " " continuation)
add_test(NAME Examples.Decode
         COMMAND decode ${CMAKE_CURRENT_SOURCE_DIR}/data/decoders/plain.onnx 6 ${prompt})
set_tests_properties(Examples.Decode PROPERTIES PASS_REGULAR_EXPRESSION "^${continuation}\n$")

if(TEGULA_PYTHON)
  add_test(NAME Python COMMAND ${Python_EXECUTABLE} -m pytest -q tests/python
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(Python PROPERTIES ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)
endif()

add_subdirectory(manual)
add_subdirectory(promises)
