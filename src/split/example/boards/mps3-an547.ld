/* Cortex-M55. Part of the board's DDR stands in for flash. */
MEMORY {
  CODE (rx) : ORIGIN = 0x00000000, LENGTH = 512K
  RAM (rw) : ORIGIN = 0x60000000, LENGTH = 64M
  FLASH (r) : ORIGIN = 0x68000000, LENGTH = 128M
}
clock_mhz = 32;
INCLUDE sections.ld
