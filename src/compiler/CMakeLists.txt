tegula_library(compiler SOURCES compiler.cpp fuse_padding.cpp partition.cpp prune.cpp
                                share_constants.cpp source.cpp strip_wrappers.cpp support.cpp
               USES package cpu mcu npu_compile import_tflite)
