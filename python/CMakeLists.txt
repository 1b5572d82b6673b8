find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

# nanobind's own sources are not held to this project's warnings, or joined into units.
set(CMAKE_UNITY_BUILD OFF)
get_directory_property(options COMPILE_OPTIONS)
set_directory_properties(PROPERTIES COMPILE_OPTIONS "")
nanobind_add_module(tegula_python NB_SUPPRESS_WARNINGS native/module.cpp native/runner.cpp)
set_target_properties(tegula_python PROPERTIES UNITY_BUILD ON)
target_compile_options(tegula_python PRIVATE ${options})
target_link_libraries(tegula_python PRIVATE tegula::tegula)

# With this folder's parent on PYTHONPATH, the package runs from the build tree.
set(package ${CMAKE_CURRENT_BINARY_DIR}/tegula)
set_target_properties(tegula_python PROPERTIES OUTPUT_NAME _native INSTALL_RPATH $ORIGIN
                                               LIBRARY_OUTPUT_DIRECTORY ${package})
file(MAKE_DIRECTORY ${package})
file(GLOB files CONFIGURE_DEPENDS tegula/*.py* tegula/py.typed tegula/_sweep)
foreach(file ${files} ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/tegula)
  get_filename_component(name ${file} NAME)
  file(CREATE_LINK ${file} ${package}/${name} SYMBOLIC)
endforeach()
configure_file(tegula-sweep.in ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/tegula-sweep @ONLY)
