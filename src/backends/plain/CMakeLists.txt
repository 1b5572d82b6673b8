tegula_library(plain
  SOURCES detection.cpp elementwise.cpp float64.cpp indexing.cpp resize.cpp row_scaling.cpp
          softmax.cpp
  USES backends)
