/* RV32IMC. Parts of the board's DRAM stand in for flash. */
MEMORY {
  CODE (rx) : ORIGIN = 0x80000000, LENGTH = 4M
  RAM (rw) : ORIGIN = 0x80400000, LENGTH = 60M
  FLASH (r) : ORIGIN = 0x84000000, LENGTH = 62M
}
INCLUDE sections.ld
