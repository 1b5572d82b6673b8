add_library(tegula_embedded STATIC npu_card.c npu_driver.c npu_mapped.c)
target_compile_options(tegula_embedded PRIVATE -ffreestanding -Wpedantic)
target_include_directories(tegula_embedded PUBLIC ${PROJECT_SOURCE_DIR})
