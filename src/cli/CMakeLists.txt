add_executable(tegula commands.cpp inputs.cpp main.cpp session.cpp)
target_compile_definitions(tegula PRIVATE TEGULA_VERSION="${PROJECT_VERSION}")
target_link_libraries(tegula PRIVATE tegula_compiler tegula_io tegula_report CLI11::CLI11)
