add_library(tegula_api OBJECT boundary.cpp buffer_api.cpp context_api.cpp device_api.cpp
                              model_api.cpp model_handle.cpp profile_api.cpp report_api.cpp
                              request_api.cpp)
target_compile_definitions(tegula_api PRIVATE TEGULA_VERSION="${PROJECT_VERSION}")
target_include_directories(tegula_api PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(tegula_api PUBLIC tegula_profile_report tegula_package_file)

tegula_optimise(api -Os)

tegula_shared(tegula_full tegula exports.map open_any.cpp source_options.cpp toolchain_api.cpp)
set_target_properties(tegula_full PROPERTIES OUTPUT_NAME tegula)
target_link_libraries(tegula_full PRIVATE tegula_api tegula_toolchain ${CMAKE_DL_LIBS})

# The same functions with no importer and no compiler.
tegula_shared(tegula_run run exports.map open_package_only.cpp)
target_link_libraries(tegula_run PRIVATE tegula_api)
# Templates give many functions with the same code, which this linker keeps once.
include(CheckLinkerFlag)
check_linker_flag(CXX "-fuse-ld=gold;LINKER:--icf=safe" TEGULA_FOLDS_CODE)
if(TEGULA_FOLDS_CODE)
  target_link_options(tegula_run PRIVATE "$<$<CONFIG:Release>:-fuse-ld=gold;LINKER:--icf=safe,--exclude-libs,ALL>")
endif()

tegula_shared(tegula_aie aie aie_exports.map aie_target_model.cpp)
target_link_libraries(tegula_aie PRIVATE tegula_target)
