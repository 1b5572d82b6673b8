set(page_template ${CMAKE_CURRENT_BINARY_DIR}/page_template.cpp)
file(GLOB page_files CONFIGURE_DEPENDS page/*)
add_custom_command(
  OUTPUT ${page_template}
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=${page_template} -P ${CMAKE_CURRENT_SOURCE_DIR}/page/embed.cmake
  DEPENDS ${page_files})

tegula_library(report
  SOURCES comparison.cpp device_report.cpp inspection.cpp operator_report.cpp outputs.cpp
          profile_csv.cpp profile_page.cpp profile_report.cpp profile_trace.cpp table.cpp
          target_report.cpp timeline.cpp ${page_template}
  USES runtime PRIVATE nlohmann_json::nlohmann_json)
