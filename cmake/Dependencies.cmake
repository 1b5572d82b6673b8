find_program(FLATC flatc)
if(NOT FLATC)
  message(FATAL_ERROR "flatc is missing. On Debian or Ubuntu, `scripts/setup.sh build python-headers` "
                      "installs all that the build needs; elsewhere it lists it.")
endif()
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(CLI11 REQUIRED)
find_package(tl-expected REQUIRED)
find_package(pugixml REQUIRED)
find_path(PROTOZERO protozero/pbf_reader.hpp REQUIRED)
find_path(OPENCL_HEADERS CL/cl.h PATHS /usr/include REQUIRED)
find_path(FP16_HEADERS fp16.h REQUIRED)
find_package(CpuFeatures REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(stb REQUIRED IMPORTED_TARGET stb)

# tegula_find(NAME HEADER): the library libNAME, as System::NAME. pkg-config would also ask for the
# development files of every codec that these libraries use.
function(tegula_find name header)
  find_path(${name}_HEADERS ${header} REQUIRED)
  find_library(${name}_LIBRARY ${name} REQUIRED)
  add_library(System::${name} UNKNOWN IMPORTED)
  set_target_properties(System::${name} PROPERTIES IMPORTED_LOCATION ${${name}_LIBRARY}
                                                   INTERFACE_INCLUDE_DIRECTORIES ${${name}_HEADERS})
endfunction()

# Formats of data and labels. libtegula_run links none of them.
tegula_find(csv csv.h)
tegula_find(minizip minizip/unzip.h)
tegula_find(sndfile sndfile.h)
tegula_find(tiff tiffio.h)
tegula_find(utf8proc utf8proc.h)
tegula_find(webp webp/decode.h)
tegula_find(yaml-cpp yaml-cpp/yaml.h)
