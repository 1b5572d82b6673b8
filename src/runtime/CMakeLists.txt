tegula_library(runtime SOURCES arbiter.cpp buffer.cpp cache.cpp context.cpp device.cpp flexible_context.cpp flexible_port.cpp stage_profile.cpp workspace.cpp 
                               memory_plan.cpp model.cpp state_store.cpp tensor_port.cpp profile.cpp
                               request_thread.cpp 
               USES plan registry PRIVATE Threads::Threads)
tegula_optimise(runtime -Os)
