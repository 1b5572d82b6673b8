/* What the header of every generated model shares. */
#ifndef TEGULA_EMBEDDED_MCU_MODEL_H
#define TEGULA_EMBEDDED_MCU_MODEL_H

#include <stdint.h>

/* A bool is a byte that holds 0 or 1. */
enum {
  TG_MCU_INT8,
  TG_MCU_UINT8,
  TG_MCU_INT16,
  TG_MCU_INT32,
  TG_MCU_INT64,
  TG_MCU_FLOAT32,
  TG_MCU_BOOL
};

/* The results of a run. Any positive value is a tg_npu_result. */
enum { TG_MCU_OK = 0, TG_MCU_INDEX_OUT_OF_RANGE = -1, TG_MCU_DIVISION_BY_ZERO = -2 };

/* An input or an output. It is dense, in the model's own order of axes. */
typedef struct {
  uint32_t offset; /* In the arena. */
  uint32_t bytes;
  int32_t type;
  float scale; /* 0 unless it is quantized. */
  int32_t zero_point;
} tg_mcu_tensor;

#endif
