/* Semihosting: the board asks its debugger, here QEMU, for files and the time. */
#ifndef TEGULA_EXAMPLE_BOARDS_SEMIHOSTING_H
#define TEGULA_EXAMPLE_BOARDS_SEMIHOSTING_H

#include <stdint.h>

enum {
  SEMIHOST_OPEN = 0x01,
  SEMIHOST_CLOSE = 0x02,
  SEMIHOST_WRITE = 0x05,
  SEMIHOST_READ = 0x06,
  SEMIHOST_SEEK = 0x0A,
  SEMIHOST_CLOCK = 0x10,
  SEMIHOST_SYSTEM = 0x12,
  SEMIHOST_EXIT = 0x20
};

/* The file ":tt" is standard output when written, and standard error when appended to. */
enum { SEMIHOST_MODE_UPDATE = 3, SEMIHOST_MODE_WRITE = 5, SEMIHOST_MODE_APPEND = 9 };

/* For a processor's start-up code. Neither returns. */
void board_start(void);
void board_fault(void);

static inline int32_t semihost(uint32_t operation, uint32_t a, uint32_t b, uint32_t c) {
  const uint32_t arguments[3] = {a, b, c};
#ifdef __riscv
  register uint32_t result __asm__("a0") = operation;
  register const uint32_t* block __asm__("a1") = arguments;
  /* The debugger knows a request by just these three instructions, on one page. */
  __asm__ volatile(
      ".balign 16\n.option push\n.option norvc\nslli zero, zero, 0x1f\nebreak\nsrai zero, zero, "
      "7\n.option pop"
      : "+r"(result)
      : "r"(block)
      : "memory");
#else
  register uint32_t result __asm__("r0") = operation;
  register const uint32_t* block __asm__("r1") = arguments;
  __asm__ volatile("bkpt 0xAB" : "+r"(result) : "r"(block) : "memory");
#endif
  return (int32_t)result;
}

static inline uint32_t semihost_length(const char* text) {
  uint32_t length = 0;
  while (text[length] != '\0') ++length;
  return length;
}

static inline int32_t semihost_open(const char* path, uint32_t mode) {
  return semihost(SEMIHOST_OPEN, (uintptr_t)path, mode, semihost_length(path));
}

#endif
