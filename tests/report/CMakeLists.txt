add_executable(tegula_report_tests tracer_test.cpp verify_test.cpp)
target_link_libraries(tegula_report_tests PRIVATE tegula_test_support tegula_verify)
gtest_discover_tests(tegula_report_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)

if(TEGULA_PYTHON)
  foreach(subject compare page profile sweep trace verify)
    add_test(NAME Report.${subject}
             COMMAND ${Python_EXECUTABLE} -m pytest -q -rs tests/report/test_${subject}.py
             WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(Report.${subject} PROPERTIES ENVIRONMENT TEGULA_BUILD=${PROJECT_BINARY_DIR})
  endforeach()
endif()
