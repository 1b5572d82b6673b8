tegula_library(cli SOURCES calibration.cpp inputs.cpp session.cpp USES compiler io report)

include(analysis.cmake)
add_executable(tegula main.cpp model_commands.cpp parser.cpp split_command.cpp ${analysis_sources})
target_compile_definitions(tegula PRIVATE TEGULA_VERSION="${PROJECT_VERSION}")
target_link_libraries(tegula PRIVATE tegula_cli ${analysis_libraries} CLI11::CLI11)
