/* Stands in for Arm's driver: tegula-emulator runs each stream, through a file on the host.
 * The file has the number of regions, the sizes of the payload and of each region, and then their
 * bytes. The emulator replaces it with the regions after the first. */
#include "embedded/ethos.h"
#include "example/board.h"

static const char command[] = "\"$TEGULA_BIN/tegula-emulator\" --ethos-job " NPU_WINDOW;

#if __STDC_HOSTED__
#include <stdio.h>
#include <stdlib.h>

static FILE* results;

static int emulate(void) { return system(command) != 0 || !(results = fopen(NPU_WINDOW, "rb")); }
static int read_result(void* data, size_t bytes) { return fread(data, 1, bytes, results) != bytes; }
static int close_results(void) { return fclose(results); }
#else
#include "example/boards/semihosting.h"

static int32_t results;

static int emulate(void) {
  return semihost(SEMIHOST_SYSTEM, (uintptr_t)command, sizeof command - 1, 0) != 0 ||
         (results = semihost_open(NPU_WINDOW, SEMIHOST_MODE_UPDATE)) < 0;
}
static int read_result(void* data, size_t bytes) {
  return semihost(SEMIHOST_READ, (uint32_t)results, (uintptr_t)data, bytes) != 0;
}
static int close_results(void) { return semihost(SEMIHOST_CLOSE, (uint32_t)results, 0, 0); }
#endif

static int write_word(size_t value) {
  const uint32_t word = (uint32_t)value;
  return board_write_file((const char*)&word, sizeof word);
}

int tg_ethos_invoke(struct ethosu_driver* driver, const void* payload, int payload_bytes,
                    uint64_t* bases, const size_t* sizes, int regions, void* user) {
  (void)driver;
  (void)user;
  if (board_create_file(NPU_WINDOW)) return -1;
  int failed = write_word((size_t)regions) || write_word((size_t)payload_bytes);
  for (int i = 0; i < regions; ++i) failed |= write_word(sizes[i]);
  failed |= board_write_file((const char*)payload, (size_t)payload_bytes);
  for (int i = 0; i < regions; ++i) {
    failed |= board_write_file((const char*)(uintptr_t)bases[i], sizes[i]);
  }
  if (board_close_file() || failed || emulate()) return -1;
  for (int i = 1; i < regions; ++i) failed |= read_result((void*)(uintptr_t)bases[i], sizes[i]);
  return close_results() || failed ? -1 : 0;
}
