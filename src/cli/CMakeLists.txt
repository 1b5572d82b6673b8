add_executable(tegula analysis_commands.cpp main.cpp messages.cpp model_commands.cpp parser.cpp
                      split_command.cpp)
target_compile_definitions(tegula PRIVATE TEGULA_VERSION="${PROJECT_VERSION}")
target_link_libraries(tegula PRIVATE tegula_toolchain CLI11::CLI11 nlohmann_json::nlohmann_json)

add_executable(dla_aot_splitter dla_aot_splitter.cpp)
target_link_libraries(dla_aot_splitter PRIVATE tegula_base)
