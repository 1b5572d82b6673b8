# tegula_backend_list(TARGET FOLDER...): lets TARGET's sources include the list, backend_list.inc.
function(tegula_backend_list target)
  list(TRANSFORM ARGN REPLACE ".+" "TG_BACKEND(\\0)\n")
  list(JOIN ARGN "" lines)
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${target}_list)
  file(CONFIGURE OUTPUT ${folder}/backend_list.inc CONTENT "${lines}")
  target_include_directories(${target} PRIVATE ${folder})
endfunction()

# The halves are apart, so that a program that only runs packages links no compiler.
foreach(half run compile)
  list(TRANSFORM TEGULA_BACKENDS APPEND _${half} OUTPUT_VARIABLE libraries)
  tegula_library(${half}_halves SOURCES ${half}_halves.cpp USES ${libraries})
  tegula_backend_list(tegula_${half}_halves ${TEGULA_BACKENDS})
endforeach()
tegula_library(registry SOURCES defaults.cpp registry.cpp USES run_halves)
