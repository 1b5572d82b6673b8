tegula_library(runtime SOURCES arbiter.cpp buffer.cpp context.cpp device.cpp explanation.cpp
                               memory_plan.cpp model.cpp state_store.cpp tensor_port.cpp profile.cpp
                               request_thread.cpp roofline.cpp
               USES package plan reference cpu mcu npu_run opencl PRIVATE Threads::Threads)
