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

/* What a model tells its hook, if it is compiled with one. mcu_trace.h turns events into a log. */
enum {
  TG_MCU_RUN_BEGINS, /* `data` is text that says what each tensor's number stands for. */
  TG_MCU_LAYER_BEGINS,
  TG_MCU_LAYER_ENDS, /* A layer that runs in stripes begins and ends once for each. */
  TG_MCU_VALUES,     /* `data` is `bytes` bytes of a tensor, from `offset` on. */
  TG_MCU_RUN_ENDS
};

typedef struct {
  int32_t kind;
  uint32_t number; /* Of a tensor, or of a layer among the manifest's. */
  uint32_t offset, bytes;
  const void* data;
} tg_mcu_event;

#endif
