/* An NPU behind a file that maps its registers and then its DRAM: a PCIe BAR under /sys, a UIO
 * device, or the file of tegula-emulator. */
#define _POSIX_C_SOURCE 200809L

#include "embedded/npu_mapped.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "example/npu.h"

const char* example_connect(uint32_t memory_end, tg_npu_bus* bus) {
  static tg_npu_mapping mapping;
  struct stat info;
  const int file = open(NPU_WINDOW, O_RDWR | O_SYNC);
  if (file < 0 || fstat(file, &info) != 0) return "cannot open the NPU's file, " NPU_WINDOW;
  /* A device has no size of its own. */
  const size_t bytes =
      S_ISREG(info.st_mode) ? (size_t)info.st_size : (size_t)TG_NPU_WINDOW_MEMORY + memory_end;
  void* window = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
  if (bytes < TG_NPU_WINDOW_MEMORY) return "the NPU's file is too small to hold its registers";
  if (window == MAP_FAILED) return "cannot map the NPU's file, " NPU_WINDOW;
  mapping.registers = window;
  mapping.memory = mapping.registers + TG_NPU_WINDOW_MEMORY / 4;
  mapping.memory_bytes = bytes - TG_NPU_WINDOW_MEMORY;
  *bus = tg_npu_mapped_bus(&mapping);
  return NULL;
}
