/* Each board's script names the memories CODE, FLASH and RAM, and then includes this. */
ENTRY(on_reset)

SECTIONS {
  .text : { KEEP(*(.vectors)) *(.text*) } > CODE
  .ARM.exidx : { *(.ARM.exidx*) } > CODE
  .rodata : { *(.rodata* .srodata* .eh_frame) . = ALIGN(8); } > FLASH

  /* At the bottom of RAM, where an overflow cannot reach the arena. */
  .stack (NOLOAD) : { stack_limit = .; . += 4K; stack_top = .; } > RAM
  .data : ALIGN(8) { data_start = .; *(.data* .sdata*) . = ALIGN(8); data_end = .; } > RAM AT > FLASH
  data_in_flash = LOADADDR(.data);
  .bss (NOLOAD) : { *(.bss* .sbss*) *(COMMON) bss_end = .; } > RAM AT > RAM
}
