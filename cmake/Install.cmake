set(programs tegula dla_aot_splitter tegula-emulator)
set(libraries tegula_full tegula_run tegula_aie)
add_custom_target(tegula_products DEPENDS ${programs} ${libraries} tegula_emulator_library)

if(SKBUILD)
  install(TARGETS ${programs} tegula_full tegula_emulator_library tegula_python DESTINATION tegula)
  return()
endif()

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

install(TARGETS ${programs} tegula_emulator_library)
install(TARGETS ${libraries} EXPORT tegula INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})

set(cmake_folder ${CMAKE_INSTALL_LIBDIR}/cmake/tegula)
install(EXPORT tegula NAMESPACE tegula:: FILE tegula-config.cmake DESTINATION ${cmake_folder})
# Every release keeps the interface of those before it.
write_basic_package_version_file(tegula-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/tegula-config-version.cmake DESTINATION ${cmake_folder})

file(RELATIVE_PATH to_headers ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
foreach(library tegula tegula_run tegula_aie)
  configure_file(cmake/library.pc.in ${library}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${library}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()
