/* The board is a Cortex-M under QEMU. */
#include "example/board.h"
#include "example/boards/semihosting.h"

#define REGISTER(address) (*(volatile uint32_t*)(address))
#define SYSTICK_CONTROL REGISTER(0xE000E010)
#define SYSTICK_RELOAD REGISTER(0xE000E014)
#define SYSTICK_VALUE REGISTER(0xE000E018)
#define COPROCESSOR_ACCESS REGISTER(0xE000ED88)
#define SYSTICK_PERIOD 0x1000000U

/* From the linker script. The address of `clock_mhz` is its value. */
extern uint32_t stack_top[];
extern const char clock_mhz[];

static volatile uint32_t periods;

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

static void on_systick(void) { ++periods; }

/* It uses no floating-point register, since that unit is still off. */
__attribute__((used)) void on_reset(void) {
#ifdef __ARM_FP
  COPROCESSOR_ACCESS |= 0xFU << 20;
  __asm__ volatile("dsb\nisb" : : : "memory");
#endif
  SYSTICK_RELOAD = SYSTICK_PERIOD - 1;
  SYSTICK_VALUE = 0;
  SYSTICK_CONTROL = 7; /* On, interrupting, and by the processor's clock. */
  board_start();
}

/* The other faults are off, and so end as hard faults. */
__attribute__((section(".vectors"), used)) static const struct {
  uint32_t* stack;
  void (*reset)(void), (*nmi)(void), (*hard_fault)(void), (*unused[11])(void), (*systick)(void);
} vectors = {stack_top, on_reset, board_fault, board_fault, {0}, on_systick};
