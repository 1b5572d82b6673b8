/* Cortex-M4. The board's largest memory stands in for flash. */
MEMORY {
  CODE (rx) : ORIGIN = 0x00000000, LENGTH = 4M
  RAM (rw) : ORIGIN = 0x20000000, LENGTH = 4M
  FLASH (r) : ORIGIN = 0x21000000, LENGTH = 16M
}
clock_mhz = 25;
INCLUDE sections.ld
