tegula_library(io
  SOURCES arrays.cpp exif.cpp image.cpp input.cpp input_writer.cpp label_lines.cpp labels.cpp
          layout.cpp npy.cpp picture.cpp pixels.cpp random_access.cpp tiff.cpp webp.cpp
  USES base embedded graph
  PRIVATE PkgConfig::stb System::tiff System::webp)
