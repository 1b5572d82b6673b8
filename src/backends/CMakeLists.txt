tegula_library(backends
  SOURCES backend.cpp exactness.cpp host_backend.cpp host_executable.cpp host_loop.cpp
          kernel_constants.cpp pacing.cpp profile_row.cpp stop_signal.cpp thread_pool.cpp workers.cpp
  USES split kernels PRIVATE Threads::Threads)
tegula_optimise(backends -O2)
tegula_small_file(profile_row.cpp)
add_subdirectory(plain)

# The registry. Each folder makes the libraries tegula_<folder>_run and tegula_<folder>_compile.
set(TEGULA_BACKENDS reference cpu npu ethos opencl mcu CACHE INTERNAL "")

foreach(folder ${TEGULA_BACKENDS})
  add_subdirectory(${folder})
endforeach()
add_subdirectory(registry)
