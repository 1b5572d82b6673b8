if(TEGULA_PYTHON)
  foreach(subject interfaces stored_files)
    add_test(NAME Promises.${subject}
             COMMAND ${Python_EXECUTABLE} -m pytest -q -rs tests/promises/test_${subject}.py
             WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(Promises.${subject} PROPERTIES
      ENVIRONMENT "TEGULA_BUILD=${PROJECT_BINARY_DIR};PYTHONPATH=${PROJECT_BINARY_DIR}/python")
  endforeach()
endif()
