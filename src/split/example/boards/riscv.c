/* The board is a 32-bit RISC-V processor under QEMU. */
#include "example/board.h"

/* The registers of control are an extension, which the model itself does not need. */
#define WITH_CONTROL(instructions) \
  ".option push\n.option arch, +zicsr\n" instructions "\n.option pop\n"

/* The board starts at the beginning of its memory. */
/* clang-format off */
__asm__(".pushsection .vectors, \"ax\"\n"
        ".global on_reset\n"
        "on_reset: la sp, stack_top\n"
        "la t0, 1f\n"
        WITH_CONTROL("csrw mtvec, t0")
        "j board_start\n"
        ".balign 4\n"
        "1: j board_fault\n"
        ".popsection");
/* clang-format on */

uint64_t board_instructions(void) {
  uint32_t high, low, again;
  do {
    __asm__ volatile(WITH_CONTROL("csrr %0, minstreth\ncsrr %1, minstret\ncsrr %2, minstreth")
                     : "=r"(high), "=r"(low), "=r"(again));
  } while (high != again);
  return (uint64_t)high << 32 | low;
}
