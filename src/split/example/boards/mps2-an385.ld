/* Cortex-M3, with the memories of the Cortex-M4's board. */
INCLUDE mps2-an386.ld
