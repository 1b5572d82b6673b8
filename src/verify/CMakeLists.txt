tegula_library(verify SOURCES capture.cpp difference.cpp dump_files.cpp dump_reader.cpp
                              source_form.cpp verdict.cpp verdict_report.cpp
               USES compiler io runtime PRIVATE nlohmann_json::nlohmann_json)
