tegula_library(report SOURCES device_report.cpp inspection.cpp operator_report.cpp outputs.cpp
                              profile_report.cpp table.cpp target_report.cpp
               USES runtime PRIVATE nlohmann_json::nlohmann_json)
