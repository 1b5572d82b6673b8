# The C files that `split` hands out travel inside the program.
file(GLOB_RECURSE handed_out CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/embedded/*.[ch] example/*)
add_custom_command(
  OUTPUT source_files.inc
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} "-DFILES=${handed_out}"
          -DOUTPUT=source_files.inc -P ${CMAKE_CURRENT_SOURCE_DIR}/embed_files.cmake
  DEPENDS ${handed_out} embed_files.cmake
  VERBATIM)

tegula_library(card SOURCES card/emulated_card.cpp card/identity.cpp USES emulator)
target_compile_definitions(tegula_card PRIVATE TEGULA_VERSION="${PROJECT_VERSION}")

tegula_library(split
  SOURCES device_image.cpp files.cpp manifest.cpp mem_format.cpp model_source.cpp project.cpp
          source_files.cpp ${CMAKE_CURRENT_BINARY_DIR}/source_files.inc
  USES card mcu PRIVATE nlohmann_json::nlohmann_json)
target_include_directories(tegula_split PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

# The emulator alone: no importer, no compiler and no runtime.
tegula_shared(tegula_emulator_library emulator card/exports.map card/library.cpp)
set_target_properties(tegula_emulator_library PROPERTIES OUTPUT_NAME tegula_emulator)
target_link_libraries(tegula_emulator_library PRIVATE tegula_card)

add_executable(tegula-emulator card/server.cpp card/window.cpp)
target_link_libraries(tegula-emulator PRIVATE tegula_card CLI11::CLI11)
target_link_options(tegula-emulator PRIVATE LINKER:--gc-sections)
