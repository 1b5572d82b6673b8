tegula_library(ethos
  SOURCES buffer.cpp checks.cpp chip.cpp cycles.cpp disassemble.cpp maps.cpp overtaking.cpp
          stream_reader.cpp weight_decoder.cpp weight_order.cpp
  USES base)
tegula_optimise(ethos -Os)

tegula_library(ethos_emulator SOURCES execute.cpp USES ethos)
tegula_library(ethos_job_file SOURCES job_file.cpp USES ethos_emulator)
tegula_library(ethos_writer SOURCES stream_writer.cpp weight_encoder.cpp USES ethos)
