tegula_library(toolchain
  SOURCES bench.cpp board_runs.cpp calibration.cpp class_labels.cpp compile.cpp eval.cpp export.cpp export_check.cpp
          flexible_source.cpp input_files.cpp inputs.cpp listings.cpp model_layers.cpp options.cpp runner.cpp
          output_names.cpp profile.cpp quantizing.cpp run.cpp session.cpp settings.cpp split.cpp
          tune.cpp verify.cpp decoding.cpp free_samples.cpp source_weights.cpp token_inputs.cpp
  USES export_onnx quantize io report split verify PRIVATE nlohmann_json::nlohmann_json)

include(GNUInstallDirs)
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH lib_to_bin ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_BINDIR})
target_compile_definitions(tegula_toolchain PRIVATE TEGULA_BIN_TO_LIB="${bin_to_lib}"
                                                    TEGULA_LIB_TO_BIN="${lib_to_bin}")
