/* Prints the class that an int8 package gives the raw bytes at the start of a file. */
#include <stdio.h>
#include <stdlib.h>

#include <tegula/tegula.h>

static void check(tg_status status) {
  if (status == TG_OK) return;
  fprintf(stderr, "error: %s\n", tg_last_error());
  exit(1);
}

int main(int argc, char** argv) {
  if (argc != 3) {
    fputs("usage: classify MODEL.tgl INPUT.bin\n", stderr);
    return 2;
  }
  const tg_source source = {sizeof source, .path = argv[1]};
  tg_model* model = NULL;
  tg_context* context = NULL;
  check(tg_model_load(&source, TG_ANY_DEVICE, &model));
  check(tg_context_create(model, NULL, &context));

  tg_tensor_info input = {.size = sizeof input};
  tg_tensor_info output = {.size = sizeof output};
  check(tg_model_get_tensor(model, TG_INPUT, 0, 0, &input));
  check(tg_model_get_tensor(model, TG_OUTPUT, 0, 0, &output));
  int8_t* values = malloc(input.bytes);
  int8_t* scores = malloc(output.bytes);
  FILE* file = fopen(argv[2], "rb");
  if (!values || !scores || !file || fread(values, input.bytes, 1, file) != 1) {
    fprintf(stderr, "error: cannot read %zu bytes from %s\n", input.bytes, argv[2]);
    exit(1);
  }
  fclose(file);

  check(tg_context_write(context, 0, values, input.bytes));
  check(tg_context_run(context, NULL));
  check(tg_context_read(context, 0, scores, output.bytes));

  size_t best = 0;
  for (size_t i = 1; i < output.bytes; ++i) best = scores[i] > scores[best] ? i : best;
  printf("class %zu\n", best);

  free(scores);
  free(values);
  tg_context_destroy(context);
  tg_model_unload(model);
  return 0;
}
