/* Prints a model's output for the weights in one file and the input in another. */
#include <stdio.h>

#include "model.h"

static model_arena arena;
static uint64_t blob[MODEL_WEIGHTS_BYTES / 8 + 1];

static size_t read_into(void* place, size_t bytes, const char* path) {
  FILE* file = fopen(path, "rb");
  bytes = fread(place, 1, bytes, file);
  fclose(file);
  return bytes;
}

int main(int count, char** arguments) {
  if (count != 3) return 2;
  const model_weights* weights =
      model_check_weights(blob, read_into(blob, sizeof blob, arguments[1]));
  if (!weights) return puts("refused") < 0;
  model_reset(&arena, weights);
  read_into(arena.bytes + MODEL_INPUT_0_OFFSET, MODEL_INPUT_0_BYTES, arguments[2]);
  if (model_run(&arena, weights) != TG_MCU_OK) return 1;
  for (int i = 0; i < MODEL_OUTPUT_0_BYTES; ++i)
    printf("%02x", arena.bytes[MODEL_OUTPUT_0_OFFSET + i]);
  return 0;
}
