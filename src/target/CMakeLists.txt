tegula_library(target SOURCES devices.cpp dma_fit.cpp switches.cpp target.cpp target_file.cpp
               USES base PRIVATE nlohmann_json::nlohmann_json)
tegula_optimise(target -Os)
