tegula_library(plain
  SOURCES bits.cpp random.cpp suppression.cpp detection.cpp elementwise.cpp float64.cpp indexing.cpp resize.cpp row_scaling.cpp
          softmax.cpp
  USES backends)
