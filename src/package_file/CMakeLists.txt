tegula_library(package_file SOURCES format_1.cpp parameters.cpp read.cpp read_tables.cpp write.cpp
               USES registry)
tegula_schema(package_file package.fbs)
tegula_schema(package_file format_1.fbs)
tegula_optimise(package_file -Os)
