// Runs a model once, and prints its outputs.
#include <avr/sleep.h>
#include <model.h>

static model_arena arena;
static const uint32_t inputs[] PROGMEM = {
#include "input.h"
};

void setup() {
  const uint8_t* next = (const uint8_t*)inputs;
  model_reset(&arena);
  for (const tg_mcu_tensor* t = model_inputs; t != model_inputs + MODEL_INPUTS; ++t) {
    memcpy_P(arena.bytes + t->offset, next, t->bytes);
    next += (t->bytes + 3) / 4 * 4;
  }
  Serial.begin(115200);
  if (model_run(&arena) != TG_MCU_OK) Serial.print("failed");
  for (const tg_mcu_tensor* t = model_outputs; t != model_outputs + MODEL_OUTPUTS; ++t) {
    for (uint32_t i = 0; i < t->bytes; ++i) Serial.println(arena.bytes[t->offset + i]);
  }
  // This ends the simulator.
  Serial.flush();
  cli();
  sleep_mode();
}

void loop() {}
