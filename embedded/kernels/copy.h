/* Kernels that move elements without looking at them. */
#ifndef TEGULA_EMBEDDED_KERNELS_COPY_H
#define TEGULA_EMBEDDED_KERNELS_COPY_H

#include "embedded/kernels/loops.h"
#include "embedded/kernels/simd/select.h"

typedef struct {
  int32_t count;
  int32_t width; /* Of an output element, in bytes. */
} tg_elements;

typedef struct {
  int32_t blocks, blocks_per_batch;
  int32_t length;  /* Of the indexed axis. */
  int32_t indices; /* Per batch. */
  int32_t index_type;
  int32_t bytes; /* The size of the slice that one index selects. */
} tg_gathering;

TG_KERNEL void tg_copy_bytes(const int32_t* count, const int8_t* in, int8_t* out) {
  tg_move(out, in, *count);
}

/* The loops step through the source's bytes and the target's. */
TG_KERNEL void tg_copy(const tg_loops* loops, const int8_t* in, int8_t* out) {
  const int32_t last = loops->depth - 1;
  const int32_t count = loops->counts[last];
  const int32_t from_step = loops->steps[0][last], to_step = loops->steps[1][last];
  tg_walk walk;
  tg_begin_walk(&walk, loops);
  do {
    const int8_t* from = in + walk.at[0];
    int8_t* to = out + walk.at[1];
    if (from_step == 1 && to_step == 1) {
      tg_move(to, from, count);
    } else {
      for (int32_t i = 0; i < count; ++i) to[i * to_step] = from[i * from_step];
    }
  } while (tg_step(&walk, loops, last));
}

TG_KERNEL void tg_look_up_bytes(const tg_elements* op, const uint8_t* in, const int8_t* table,
                                int8_t* out) {
  for (int32_t i = 0, count = op->count; i < count; ++i) out[i] = table[in[i]];
}

TG_KERNEL void tg_look_up_by_8_bits(const tg_elements* op, const uint8_t* in, const int8_t* table,
                                    int8_t* out) {
  for (int32_t i = 0; i < op->count; ++i, out += op->width) {
    tg_move(out, table + in[i] * op->width, op->width);
  }
}

TG_KERNEL void tg_look_up_by_16_bits(const tg_elements* op, const uint16_t* in, const int8_t* table,
                                     int8_t* out) {
  for (int32_t i = 0; i < op->count; ++i, out += op->width) {
    tg_move(out, table + in[i] * op->width, op->width);
  }
}

TG_KERNEL void tg_select(const tg_elements* op, const uint8_t* conditions, const int8_t* when_true,
                         const int8_t* when_false, int8_t* out) {
  for (int32_t i = 0, at = 0; i < op->count; ++i, at += op->width) {
    tg_move(out + at, (conditions[i] ? when_true : when_false) + at, op->width);
  }
}

/* Returns 1 if an index is out of range, and otherwise 0. */
TG_KERNEL int tg_gather(const tg_gathering* op, const int8_t* data, const void* indices,
                        int8_t* out) {
  for (int32_t block = 0; block < op->blocks; ++block, data += op->length * op->bytes) {
    const int32_t first = block / op->blocks_per_batch * op->indices;
    for (int32_t i = 0; i < op->indices; ++i, out += op->bytes) {
      const int64_t index = tg_load(indices, op->index_type, first + i);
      if (index < 0 || index >= op->length) return 1;
      tg_move(out, data + (int32_t)index * op->bytes, op->bytes);
    }
  }
  return 0;
}

#endif
