/* Calls the demo model as firmware would, on the raw picture that standard input holds.
 * docs/guides/microcontroller.md writes fashion.h and builds this. */
#include <stdio.h>

#include "fashion.h"

static fashion_arena arena;

int main(void) {
  fashion_reset(&arena);
  if (fread(arena.bytes + FASHION_INPUT_0_OFFSET, FASHION_INPUT_0_BYTES, 1, stdin) != 1) return 1;
  if (fashion_run(&arena) != TG_MCU_OK) return 1;

  const int8_t* scores = (const int8_t*)arena.bytes + FASHION_OUTPUT_0_OFFSET;
  int best = 0;
  for (int i = 1; i < FASHION_OUTPUT_0_BYTES; ++i) {
    if (scores[i] > scores[best]) best = i;
  }
  printf("class %d\n", best);
  return 0;
}
