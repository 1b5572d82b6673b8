tegula_library(card SOURCES emulated_card.cpp identity.cpp USES emulator)

# The emulator alone: no importer, no compiler and no runtime.
tegula_shared(tegula_emulator_library emulator exports.map library.cpp)
set_target_properties(tegula_emulator_library PROPERTIES OUTPUT_NAME tegula_emulator)
target_link_libraries(tegula_emulator_library PRIVATE tegula_card)

add_executable(tegula-emulator server.cpp window.cpp)
target_link_libraries(tegula-emulator PRIVATE tegula_card tegula_ethos_job_file CLI11::CLI11)
target_link_options(tegula-emulator PRIVATE LINKER:--gc-sections)
