tegula_library(scores SOURCES accuracy.cpp agreement.cpp detections.cpp findings.cpp values.cpp
               USES data)
tegula_optimise(scores -O1)
