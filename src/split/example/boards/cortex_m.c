/* The board is a Cortex-M under QEMU, with no C library. */
#include "example/board.h"
#include "example/boards/semihosting.h"

#define REGISTER(address) (*(volatile uint32_t*)(address))
#define SYSTICK_CONTROL REGISTER(0xE000E010)
#define SYSTICK_RELOAD REGISTER(0xE000E014)
#define SYSTICK_VALUE REGISTER(0xE000E018)
#define COPROCESSOR_ACCESS REGISTER(0xE000ED88)
#define SYSTICK_PERIOD 0x1000000U
#define UNUSED_STACK 0x57AC57ACU
#define APPLICATION_EXIT 0x20026U

/* From the linker script. The address of `clock_mhz` is its value. */
extern uint32_t data_in_flash[], data_start[], data_end[], bss_end[], stack_limit[], stack_top[];
extern const char clock_mhz[];

int main(void);

static int32_t standard_output, standard_error, file;
static volatile uint32_t periods;

/* A freestanding compiler may still call these two. */
void* memcpy(void* to, const void* from, size_t bytes) {
  for (size_t i = 0; i < bytes; ++i) ((uint8_t*)to)[i] = ((const uint8_t*)from)[i];
  return to;
}

void* memset(void* to, int value, size_t bytes) {
  for (size_t i = 0; i < bytes; ++i) ((uint8_t*)to)[i] = (uint8_t)value;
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

/* Under -icount shift=0, an instruction takes one nanosecond. */
uint64_t board_instructions(void) {
  uint32_t before, value;
  do {
    before = periods;
    value = SYSTICK_VALUE;
  } while (before != periods || value == 0);
  const uint64_t ticks = (uint64_t)before * SYSTICK_PERIOD + (SYSTICK_PERIOD - value);
  return ticks * 1000 / (uintptr_t)clock_mhz;
}

uint32_t board_stack_bytes(void) {
  const uint32_t* word = stack_limit;
  while (*word == UNUSED_STACK) ++word;
  return (uint32_t)((uintptr_t)stack_top - (uintptr_t)word);
}

static void stop(int status) {
  for (;;) semihost(SEMIHOST_EXIT, APPLICATION_EXIT, (uint32_t)status, 0);
}

static void on_fault(void) {
  board_print_error("error: the processor faulted\n");
  stop(1);
}

static void on_systick(void) { ++periods; }

/* Apart from the reset handler, so that it uses the floating-point unit only once that is on. */
static __attribute__((noinline)) void start(void) {
  memcpy(data_start, data_in_flash, (uintptr_t)data_end - (uintptr_t)data_start);
  memset(data_end, 0, (uintptr_t)bss_end - (uintptr_t)data_end);
  uintptr_t stack_pointer;
  __asm__("mov %0, sp" : "=r"(stack_pointer));
  for (volatile uint32_t* word = stack_limit; (uintptr_t)word < stack_pointer; ++word) {
    *word = UNUSED_STACK;
  }
  standard_output = semihost_open(":tt", SEMIHOST_MODE_WRITE);
  standard_error = semihost_open(":tt", SEMIHOST_MODE_APPEND);
  SYSTICK_RELOAD = SYSTICK_PERIOD - 1;
  SYSTICK_VALUE = 0;
  SYSTICK_CONTROL = 7; /* On, interrupting, and by the processor's clock. */
  stop(main());
}

void on_reset(void) {
  COPROCESSOR_ACCESS |= 0xFU << 20;
  __asm__ volatile("dsb\nisb" : : : "memory");
  start();
}

/* The other faults are off, and so end as hard faults. */
__attribute__((section(".vectors"), used)) static const struct {
  uint32_t* stack;
  void (*reset)(void), (*nmi)(void), (*hard_fault)(void), (*unused[11])(void), (*systick)(void);
} vectors = {stack_top, on_reset, on_fault, on_fault, {0}, on_systick};
