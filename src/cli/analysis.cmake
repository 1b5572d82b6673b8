set(analysis_sources analysis_commands.cpp)
set(analysis_libraries tegula_report)
