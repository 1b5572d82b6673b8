/* Nested loops over two arrays at once, as data. */
#ifndef TEGULA_EMBEDDED_KERNELS_LOOPS_H
#define TEGULA_EMBEDDED_KERNELS_LOOPS_H

#include "embedded/kernels/elements.h"

/* One for each axis of a tensor, and one over an element's bytes. */
#define TG_MAX_LOOPS 9

/* The outermost loop comes first. */
typedef struct {
  int32_t depth;
  int32_t counts[TG_MAX_LOOPS];
  int32_t steps[2][TG_MAX_LOOPS];
} tg_loops;

typedef struct {
  int32_t indices[TG_MAX_LOOPS];
  int32_t at[2];
} tg_walk;

static inline void tg_begin_walk(tg_walk* walk, const tg_loops* loops) {
  for (int32_t i = 0; i < loops->depth; ++i) walk->indices[i] = 0;
  walk->at[0] = walk->at[1] = 0;
}

/* Advances the `depth` outermost loops. After their last iteration it returns 0, with the walk back
 * at its start. */
static inline int tg_step(tg_walk* walk, const tg_loops* loops, int32_t depth) {
  for (int32_t i = depth - 1; i >= 0; --i) {
    const int goes_on = walk->indices[i] + 1 < loops->counts[i];
    const int32_t turns = goes_on ? 1 : -walk->indices[i];
    walk->indices[i] += turns;
    walk->at[0] += turns * loops->steps[0][i];
    walk->at[1] += turns * loops->steps[1][i];
    if (goes_on) return 1;
  }
  return 0;
}

#endif
