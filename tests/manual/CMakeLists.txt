if(TEGULA_PYTHON)
  add_test(NAME Manual COMMAND ${Python_EXECUTABLE} -m pytest -q -rs tests/manual
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(Manual PROPERTIES ENVIRONMENT TEGULA_BUILD=${PROJECT_BINARY_DIR})
endif()
