# The C files that `split` hands out travel inside the program.
file(GLOB_RECURSE handed_out CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/embedded/*.[ch] example/*)
add_custom_command(
  OUTPUT source_files.inc
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} "-DFILES=${handed_out}"
          -DOUTPUT=source_files.inc -P ${CMAKE_CURRENT_SOURCE_DIR}/embed_files.cmake
  DEPENDS ${handed_out} embed_files.cmake
  VERBATIM)

tegula_library(split
  SOURCES board_log.cpp files.cpp mem_format.cpp project.cpp source_files.cpp
          ${CMAKE_CURRENT_BINARY_DIR}/source_files.inc
  USES package PRIVATE nlohmann_json::nlohmann_json)
target_include_directories(tegula_split PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
