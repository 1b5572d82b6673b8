add_executable(tegula_split_tests awkward_layers.cpp boards_test.cpp driver_test.cpp program_test.cpp
                                  real_functions_test.cpp ../plan/step_plan_test.cpp
                                  ../plan/stripes_test.cpp)
target_link_libraries(tegula_split_tests PRIVATE tegula_test_support tegula_split)
target_compile_definitions(tegula_split_tests
                           PRIVATE TEGULA_PROGRAMS="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
add_dependencies(tegula_split_tests tegula-emulator)
gtest_discover_tests(tegula_split_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES)

# These use the programs as people do, and build the projects that they write.
if(TEGULA_PYTHON)
  foreach(part real_models projects folders drivers firmware board_logs ethos)
    add_test(NAME SplitProjects.${part}
             COMMAND ${Python_EXECUTABLE} -m pytest -q -rs tests/split/test_${part}.py
             WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(SplitProjects.${part} PROPERTIES
                         ENVIRONMENT TEGULA_PROGRAMS=${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  endforeach()
  set_tests_properties(SplitProjects.real_models PROPERTIES
                       SKIP_REGULAR_EXPRESSION "not beside this checkout" TIMEOUT 3000)
endif()
