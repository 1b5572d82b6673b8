/* Continues token ids with a language model's likeliest ones, and prints those as they come. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <tegula/tegula.h>

enum { MOST_TOKENS = 8192 };

static int64_t tokens[MOST_TOKENS], ones[MOST_TOKENS], positions[MOST_TOKENS];

static void check(tg_status status) {
  if (status == TG_OK) return;
  fprintf(stderr, "error: %s\n", tg_last_error());
  exit(1);
}

/* Runs the tokens from `first` up to `end`. The cache has those before them. */
static void run(const tg_model* model, tg_context* context, int64_t first, int64_t end) {
  tg_model_info info = {.size = sizeof info};
  check(tg_model_get_info(model, &info));
  for (int32_t i = 0; i < info.input_count; ++i) {
    tg_tensor_info input = {.size = sizeof input};
    check(tg_model_get_tensor(model, TG_INPUT, i, 0, &input));
    const int is_mask = strcmp(input.name, "attention_mask") == 0;
    const int64_t shape[] = {1, is_mask ? end : end - first};
    int64_t* values = strcmp(input.name, "position_ids") == 0 ? positions : tokens;
    check(tg_context_set_shape(context, i, shape, 2));
    check(tg_context_bind(context, TG_INPUT, i, is_mask ? ones : values + first,
                          (size_t)shape[1] * sizeof *values));
  }
  check(tg_context_run(context, NULL));
}

int main(int argc, char** argv) {
  const long count = argc > 3 ? strtol(argv[2], NULL, 10) : 0;
  const int prompt = argc - 3;
  if (count < 1 || count > MOST_TOKENS - prompt) {
    fputs("usage: decode MODEL COUNT TOKEN...\n", stderr);
    return 2;
  }
  for (int i = 0; i < MOST_TOKENS; ++i) {
    tokens[i] = i < prompt ? strtol(argv[3 + i], NULL, 10) : 0;
    ones[i] = 1;
    positions[i] = i;
  }
  const char* const tie = "present.*=past_key_values.*";
  const tg_source source = {sizeof source, .path = argv[1], .states = &tie, .state_count = 1,
                            .last_position = 1};
  tg_model* model = NULL;
  tg_context* context = NULL;
  check(tg_model_load(&source, TG_ANY_DEVICE, &model));
  check(tg_context_create(model, NULL, &context));
  run(model, context, 0, prompt);

  tg_tensor_info output = {.size = sizeof output};
  check(tg_context_get_tensor(context, TG_OUTPUT, 0, &output));
  float* logits = output.type == TG_FLOAT32 ? malloc(output.bytes) : NULL;
  if (logits == NULL) {
    fputs("error: cannot hold the logits as float32\n", stderr);
    exit(1);
  }
  for (int64_t end = prompt; end < prompt + count; ++end) {
    if (end > prompt) run(model, context, end - 1, end);
    check(tg_context_read(context, 0, logits, output.bytes));
    for (int64_t i = 1; i < (int64_t)(output.bytes / sizeof *logits); ++i)
      tokens[end] = logits[i] > logits[tokens[end]] ? i : tokens[end];
    printf("%" PRId64 "%s", tokens[end], end + 1 < prompt + count ? " " : "\n");
    fflush(stdout);
  }

  free(logits);
  tg_context_destroy(context);
  tg_model_unload(model);
  return 0;
}
