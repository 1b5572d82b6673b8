/* The indices of the best values along an axis, found one at a time so that no scratch is needed.
 */
#ifndef TEGULA_EMBEDDED_KERNELS_TOP_K_H
#define TEGULA_EMBEDDED_KERNELS_TOP_K_H

#include "embedded/kernels/elements.h"

typedef struct {
  int32_t outer, length, inner;
  int32_t count, takes_smallest, only_compares;
  int32_t input_type, output_type;
} tg_ranking;

/* A sort key: larger ranks first. `place` is the value's index along the axis. */
static inline int64_t tg_merit(const tg_ranking* op, const void* in, int32_t at, int32_t place) {
  int64_t merit;
  if (op->input_type == TG_MCU_FLOAT32) {
    const int32_t bits = ((const tg_any_int32*)in)[at];
    const int32_t magnitude = bits & TG_INT32_MAX;
    merit = bits < 0 ? -magnitude : magnitude;
    if (magnitude > 0x7F800000) {
      if (op->only_compares) return place == 0 ? INT64_MAX : INT64_MIN;
      merit = TG_INT32_MAX;
    }
  } else {
    merit = tg_load(in, op->input_type, at);
  }
  return op->takes_smallest ? ~merit : merit;
}

TG_KERNEL void tg_top_k(const tg_ranking* op, const void* in, void* out) {
  for (int32_t line = 0; line < op->outer * op->inner; ++line) {
    const int32_t outer = line / op->inner, within = line % op->inner;
    const int32_t first = outer * op->length * op->inner + within;
    int64_t previous_merit = INT64_MAX;
    int32_t previous = -1;
    for (int32_t rank = 0; rank < op->count; ++rank) {
      int64_t best_merit = 0;
      int32_t best = -1;
      for (int32_t i = 0; i < op->length; ++i) {
        const int64_t merit = tg_merit(op, in, first + i * op->inner, i);
        const int is_left = merit < previous_merit || (merit == previous_merit && i > previous);
        if (is_left && (best < 0 || merit > best_merit)) best = i, best_merit = merit;
      }
      tg_store(out, op->output_type, (outer * op->count + rank) * op->inner + within, best);
      previous = best, previous_merit = best_merit;
    }
  }
}

#endif
