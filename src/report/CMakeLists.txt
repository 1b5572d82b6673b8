set(page_template ${CMAKE_CURRENT_BINARY_DIR}/page_template.cpp)
file(GLOB page_files CONFIGURE_DEPENDS page/*)
add_custom_command(
  OUTPUT ${page_template}
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=${page_template} -P ${CMAKE_CURRENT_SOURCE_DIR}/page/embed.cmake
  DEPENDS ${page_files})

# Apart, since a program that only runs packages needs no other report.
tegula_library(profile_report SOURCES profile_report.cpp
               USES runtime PRIVATE nlohmann_json::nlohmann_json)
tegula_library(report
  SOURCES board_profile.cpp comparison.cpp device_report.cpp evaluation.cpp inspection.cpp operator_report.cpp
          outputs.cpp profile_csv.cpp profile_page.cpp profile_trace.cpp target_report.cpp
          timeline.cpp tuning_report.cpp ${page_template}
  USES profile_report compile_halves emulator scores PRIVATE nlohmann_json::nlohmann_json)
tegula_optimise(profile_report -Os)
tegula_optimise(report -Os)
