tegula_library(cli SOURCES calibration.cpp inputs.cpp output_names.cpp quantizing.cpp session.cpp
               USES quantize io report PRIVATE nlohmann_json::nlohmann_json)

add_executable(tegula analysis_commands.cpp main.cpp model_commands.cpp model_layers.cpp parser.cpp
                      profile_command.cpp run_command.cpp split_command.cpp verify_command.cpp)
target_compile_definitions(tegula PRIVATE TEGULA_VERSION="${PROJECT_VERSION}")
target_link_libraries(tegula PRIVATE tegula_cli tegula_split tegula_verify CLI11::CLI11)

include(GNUInstallDirs)
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
target_compile_definitions(tegula PRIVATE TEGULA_BIN_TO_LIB="${bin_to_lib}")

add_executable(dla_aot_splitter dla_aot_splitter.cpp)
target_link_libraries(dla_aot_splitter PRIVATE tegula_base)
