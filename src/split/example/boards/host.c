/* The board is a computer with a C library. */
#define _POSIX_C_SOURCE 200809L

#include <stdio.h>
#include <time.h>

#include "example/board.h"

static FILE* file;

void board_print(const char* text) { fputs(text, stdout); }
void board_print_error(const char* text) { fputs(text, stderr); }

int board_create_file(const char* path) { return (file = fopen(path, "wb")) == NULL; }
int board_write_file(const char* text, size_t bytes) {
  return fwrite(text, 1, bytes, file) != bytes;
}
int board_close_file(void) { return fclose(file); }

uint32_t board_milliseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (uint32_t)now.tv_sec * 1000U + (uint32_t)(now.tv_nsec / 1000000);
}

uint64_t board_instructions(void) { return 0; }
uint32_t board_stack_bytes(void) { return 0; }
