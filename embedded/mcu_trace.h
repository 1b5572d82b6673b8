/* Writes a model's events as lines of text, for `tegula profile --against` and `tegula verify
 * --against`. A hook passes each event to tg_trace_event. */
#ifndef TEGULA_EMBEDDED_MCU_TRACE_H
#define TEGULA_EMBEDDED_MCU_TRACE_H

#include "embedded/mcu_model.h"

#define TG_TRACE_BYTES_PER_LINE 48

typedef struct {
  void (*write)(const char* text);
  uint32_t (*cycles)(void); /* A counter that may wrap. Null if there is none. */
  int writes_values;        /* Only `verify` needs them. */
  uint32_t start;
} tg_trace;

static inline char* tg_put_hex(char* text, uint32_t number, int digits) {
  while (digits-- > 0) *text++ = "0123456789abcdef"[number >> 4 * digits & 15];
  return text;
}

static inline void tg_trace_line(const tg_trace* trace, const char* word, uint32_t first,
                                 uint32_t second, const uint8_t* data, uint32_t bytes) {
  char line[2 * 9 + 2 * TG_TRACE_BYTES_PER_LINE + 2];
  char* end = tg_put_hex(line, first, 8);
  *end++ = ' ';
  end = tg_put_hex(end, second, 8);
  if (bytes > 0) *end++ = ' ';
  for (uint32_t i = 0; i < bytes; ++i) end = tg_put_hex(end, data[i], 2);
  *end++ = '\n';
  *end = '\0';
  trace->write(word);
  trace->write(line);
}

/* Nothing is written between a layer's beginning and its end, so writing does not count. */
static inline void tg_trace_event(tg_trace* trace, const tg_mcu_event* event) {
  if (event->kind == TG_MCU_LAYER_BEGINS && trace->cycles) trace->start = trace->cycles();
  if (event->kind == TG_MCU_LAYER_ENDS && trace->cycles)
    tg_trace_line(trace, "tg:cycles ", event->number, trace->cycles() - trace->start, 0, 0);
  if (event->kind == TG_MCU_RUN_BEGINS) trace->write((const char*)event->data);
  if (event->kind == TG_MCU_RUN_ENDS) trace->write("tg:end\n");
  if (event->kind != TG_MCU_VALUES || !trace->writes_values) return;
  for (uint32_t at = 0; at < event->bytes; at += TG_TRACE_BYTES_PER_LINE) {
    const uint32_t left = event->bytes - at;
    tg_trace_line(trace, "tg:values ", event->number, event->offset + at,
                  (const uint8_t*)event->data + at,
                  left < TG_TRACE_BYTES_PER_LINE ? left : TG_TRACE_BYTES_PER_LINE);
  }
}

#endif
