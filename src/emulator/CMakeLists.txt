tegula_library(emulator
  SOURCES array.cpp channel.cpp circuit.cpp core.cpp core_memory.cpp deadlock.cpp device.cpp
          dram.cpp liveness.cpp memory.cpp sequencer.cpp trace.cpp tracer.cpp vector_sums.cpp
          vector_unit.cpp watchdog.cpp
  USES isa plan kernels embedded)
