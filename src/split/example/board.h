/* What the example needs from the computer that it runs on. */
#ifndef TEGULA_EXAMPLE_BOARD_H
#define TEGULA_EXAMPLE_BOARD_H

#include <stddef.h>
#include <stdint.h>

void board_print(const char* text);
void board_print_error(const char* text);

/* One file is open at a time. Each gives 0 on success. */
int board_create_file(const char* path);
int board_write_file(const char* text, size_t bytes);
int board_close_file(void);

uint32_t board_milliseconds(void);

/* Both are totals so far, and 0 on a board that cannot tell. */
uint64_t board_instructions(void);
uint32_t board_stack_bytes(void);

#endif
