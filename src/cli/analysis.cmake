set(analysis_sources analysis_commands.cpp model_layers.cpp profile_command.cpp run_command.cpp
                     verify_command.cpp)
set(analysis_libraries tegula_report tegula_verify)
