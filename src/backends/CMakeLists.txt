tegula_library(backends SOURCES host_executable.cpp kernel_constants.cpp stop_signal.cpp workers.cpp
               USES graph kernels PRIVATE ${PTHREADPOOL})

add_subdirectory(plain)
add_subdirectory(reference)
add_subdirectory(cpu)
add_subdirectory(npu)
add_subdirectory(mcu)
add_subdirectory(opencl)
