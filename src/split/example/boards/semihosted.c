/* What the boards under QEMU share. They have no C library. */
#include "example/board.h"
#include "example/boards/semihosting.h"

#define UNUSED_STACK 0x57AC57ACU
#define APPLICATION_EXIT 0x20026U

/* From the linker script. */
extern uint32_t data_in_flash[], data_start[], data_end[], bss_end[], stack_limit[], stack_top[];

int main(void);

static int32_t standard_output, standard_error, file;

/* A freestanding compiler may still call these two, even after link-time optimisation. Their stores
 * are volatile so that it does not turn their loops into calls of themselves. */
__attribute__((used)) void* memcpy(void* to, const void* from, size_t bytes) {
  for (size_t i = 0; i < bytes; ++i) ((volatile uint8_t*)to)[i] = ((const uint8_t*)from)[i];
  return to;
}

__attribute__((used)) void* memset(void* to, int value, size_t bytes) {
  for (size_t i = 0; i < bytes; ++i) ((volatile uint8_t*)to)[i] = (uint8_t)value;
  return to;
}

static int write_to(int32_t handle, const char* text, size_t bytes) {
  return semihost(SEMIHOST_WRITE, (uint32_t)handle, (uintptr_t)text, bytes) != 0;
}

void board_print(const char* text) { write_to(standard_output, text, semihost_length(text)); }
void board_print_error(const char* text) { write_to(standard_error, text, semihost_length(text)); }

int board_create_file(const char* path) {
  return (file = semihost_open(path, SEMIHOST_MODE_WRITE)) < 0;
}
int board_write_file(const char* text, size_t bytes) { return write_to(file, text, bytes); }
int board_close_file(void) { return semihost(SEMIHOST_CLOSE, (uint32_t)file, 0, 0); }

uint32_t board_milliseconds(void) { return 10U * (uint32_t)semihost(SEMIHOST_CLOCK, 0, 0, 0); }

uint32_t board_stack_bytes(void) {
  const uint32_t* word = stack_limit;
  while (*word == UNUSED_STACK) ++word;
  return (uint32_t)((uintptr_t)stack_top - (uintptr_t)word);
}

static void stop(int status) {
  for (;;) semihost(SEMIHOST_EXIT, APPLICATION_EXIT, (uint32_t)status, 0);
}

__attribute__((used)) void board_fault(void) {
  board_print_error("error: the processor faulted\n");
  stop(1);
}

__attribute__((used, noinline)) void board_start(void) {
  memcpy(data_start, data_in_flash, (uintptr_t)data_end - (uintptr_t)data_start);
  memset(data_end, 0, (uintptr_t)bss_end - (uintptr_t)data_end);
  uintptr_t stack_pointer;
#ifdef __riscv
  __asm__("mv %0, sp" : "=r"(stack_pointer));
#else
  __asm__("mov %0, sp" : "=r"(stack_pointer));
#endif
  for (volatile uint32_t* word = stack_limit; (uintptr_t)word < stack_pointer; ++word) {
    *word = UNUSED_STACK;
  }
  standard_output = semihost_open(":tt", SEMIHOST_MODE_WRITE);
  standard_error = semihost_open(":tt", SEMIHOST_MODE_APPEND);
  stop(main());
}
