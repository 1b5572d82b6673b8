if(TEGULA_PYTHON)
  foreach(subject data eval export failures forms labels layer_sources output_names pictures quantizing)
    add_test(NAME Files.${subject}
             COMMAND ${Python_EXECUTABLE} -m pytest -q -rs tests/files/test_${subject}.py
             WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(Files.${subject} PROPERTIES ENVIRONMENT TEGULA_BUILD=${PROJECT_BINARY_DIR})
  endforeach()
endif()
