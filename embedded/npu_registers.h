/* The NPU as its host sees it: byte offsets of 32-bit registers, and what it leaves in DRAM. */
#ifndef TEGULA_EMBEDDED_NPU_REGISTERS_H
#define TEGULA_EMBEDDED_NPU_REGISTERS_H

#include <stdint.h>

enum {
  TG_NPU_REG_ARCHITECTURE = 0x000, /* Read: the target's 64-bit hash, low word first. */
  TG_NPU_REG_BUILD = 0x010,        /* Read: the build version, padded with zeros. */
  TG_NPU_REG_MEMORY_END = 0x030,   /* Read: the address at which DRAM ends. */
  TG_NPU_REG_START = 0x100,        /* Write 1 to run the control program in region 0. */
  TG_NPU_REG_STATUS = 0x104,       /* Read: TG_NPU_STATUS_* bits of the last job. */
  TG_NPU_REG_PROGRAM_BYTES = 0x108,
  TG_NPU_REG_STOP = 0x10C,            /* Write 1 to abandon the running job. */
  TG_NPU_REG_PROFILE_ADDRESS = 0x110, /* Where one tg_npu_counters per instruction goes. */
  TG_NPU_REG_PROFILE_BYTES = 0x114,   /* 0 turns profiling off. */
  TG_NPU_REG_REGION_COUNT = 0x118,
  TG_NPU_REG_FAULT_TEXT = 0x1000, /* Read: why the last job failed, NUL-terminated. */
  TG_NPU_REG_REGIONS = 0x10000    /* Per region: its DRAM address, then its size. */
};

enum { TG_NPU_STATUS_FAULT = 1, TG_NPU_STATUS_DONE = 2 };

enum { TG_NPU_HASH_BYTES = 16, TG_NPU_BUILD_BYTES = 32 };

enum { TG_NPU_FAULT_TEXT_BYTES = 4096, TG_NPU_MAX_REGIONS = 65536 };

/* DRAM below this address is reserved for the device. */
enum { TG_NPU_FIRST_ADDRESS = 512 };

/* In a mapped window the registers come first, and DRAM's address 0 lies at this offset. */
enum { TG_NPU_WINDOW_MEMORY = 0x100000 };

/* Shim descriptors address DRAM as a region and an offset, so that the host may place each. */
enum {
  TG_NPU_REGION_CONFIG = 0,
  TG_NPU_REGION_FILTER = 1,
  TG_NPU_REGION_SCRATCH = 2,
  TG_NPU_REGION_FIRST_TENSOR = 3 /* The inputs in order, then the outputs. */
};

typedef struct {
  uint64_t cycles; /* From the previous instruction's retirement to this one's. */
  uint64_t macs;
  uint64_t dram_read_bytes;
  uint64_t dram_write_bytes;
  uint64_t sram_read_bytes;
  uint64_t sram_write_bytes;
  uint64_t compute_cycles; /* Of the busiest core that worked for it. */
  uint64_t stream_cycles;  /* Time for which this instruction's transfer was moving. */
  uint64_t control_cycles; /* What the sequencer spent issuing it. */
} tg_npu_counters;

#endif
