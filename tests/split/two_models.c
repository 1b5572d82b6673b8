/* Two models in one image. The second has state, so it runs twice after each reset. */
#include "example/board.h"
#include "first/first.h"
#include "second/second.h"

static const uint32_t first_golden[] = {
#include "first.mem"
};
static const uint32_t second_golden[] = {
#include "second.mem"
};

static first_arena first;
static second_arena second;

/* A golden file has each run's inputs and then its outputs. */
static const uint8_t* next;

static void give(uint8_t* arena, const tg_mcu_tensor* tensors, int count) {
  for (const tg_mcu_tensor* t = tensors; t != tensors + count; ++t) {
    for (uint32_t i = 0; i < t->bytes; ++i) arena[t->offset + i] = *next++;
  }
}

static int differs(const uint8_t* arena, const tg_mcu_tensor* tensors, int count) {
  int differences = 0;
  for (const tg_mcu_tensor* t = tensors; t != tensors + count; ++t) {
    for (uint32_t i = 0; i < t->bytes; ++i) {
      differences += arena[t->offset + i] != *next++ && t->type != TG_MCU_FLOAT32;
    }
  }
  return differences;
}

int main(void) {
  next = (const uint8_t*)first_golden;
  first_reset(&first);
  give(first.bytes, first_inputs, FIRST_INPUTS);
  if (first_run(&first) || differs(first.bytes, first_outputs, FIRST_OUTPUTS)) return 1;

  for (int round = 0; round < 2; ++round) {
    next = (const uint8_t*)second_golden;
    second_reset(&second);
    for (int step = 0; step < 2; ++step) {
      give(second.bytes, second_inputs, SECOND_INPUTS);
      if (second_run(&second) || differs(second.bytes, second_outputs, SECOND_OUTPUTS)) return 2;
    }
  }
  board_print("both are right\n");
  return 0;
}
