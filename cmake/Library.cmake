# tegula_library(NAME SOURCES file... [USES folder...] [PRIVATE library...])
# One static library per folder. USES names the only other folders that it may call.
function(tegula_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES;PRIVATE")
  add_library(tegula_${name} STATIC ${arg_SOURCES})
  list(TRANSFORM arg_USES PREPEND tegula_)
  target_include_directories(tegula_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(tegula_${name} PUBLIC ${arg_USES} PRIVATE ${arg_PRIVATE})
endfunction()

# tegula_optimise(NAME LEVEL): a release builds library NAME with that flag, and not with -O3. It
# keeps libtegula_run small where no loop over tensors would suffer.
function(tegula_optimise name level)
  target_compile_options(tegula_${name} PRIVATE $<$<CONFIG:Release>:${level}>)
endfunction()

# tegula_small_file(FILE): the same with -Os, for one file of a library that must be fast.
function(tegula_small_file file)
  set_source_files_properties(${file} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-Os>)
endfunction()

# tegula_schema(NAME FILE.fbs): lets library NAME include FILE_generated.h.
function(tegula_schema name schema)
  get_filename_component(stem ${schema} NAME_WE)
  set(folder ${PROJECT_BINARY_DIR}/generated)
  add_custom_command(
    OUTPUT ${folder}/${stem}_generated.h
    COMMAND ${FLATC} --cpp --scoped-enums -o ${folder} ${CMAKE_CURRENT_SOURCE_DIR}/${schema}
    DEPENDS ${schema})
  target_sources(tegula_${name} PRIVATE ${folder}/${stem}_generated.h)
  target_include_directories(tegula_${name} SYSTEM PRIVATE ${folder})
endfunction()

# tegula_shared(TARGET EXPORTED_NAME EXPORTS.map SOURCE...): only the C functions are public.
function(tegula_shared target name exports)
  add_library(${target} SHARED ${ARGN})
  add_library(tegula::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name}
                                             LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/${exports})
  if(NOT SKBUILD)  # A wheel cannot hold links.
    set_target_properties(${target} PROPERTIES SOVERSION 0)
  endif()
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_link_options(${target} PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/${exports}
                                        LINKER:--gc-sections,--as-needed)
endfunction()
