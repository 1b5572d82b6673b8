tegula_library(backends SOURCES host_executable.cpp kernel_constants.cpp pacing.cpp stop_signal.cpp
                                thread_pool.cpp workers.cpp
               USES graph kernels PRIVATE Threads::Threads)

add_subdirectory(plain)
add_subdirectory(reference)
add_subdirectory(cpu)
add_subdirectory(npu)
add_subdirectory(mcu)
add_subdirectory(opencl)
