/* The scaling of sums, one at a time, for the versions that have no vectors. The including file
 * defines these:
 *
 * tg_multiply_normal  tg_multiply_q31 for a fraction of 2^30 or more
 * tg_halve_to_int8    x / 2, rounded down, and held to int8 */
#ifndef TEGULA_EMBEDDED_KERNELS_SIMD_SCALAR_H
#define TEGULA_EMBEDDED_KERNELS_SIMD_SCALAR_H

/* Whether tg_requantize_usual can apply this multiplier. It can for nearly every channel. */
static inline int tg_is_usual(int32_t fraction, int32_t exponent) {
  return fraction >= TG_BIT(30) && exponent <= -2;
}

/* Shifts by one bit too few. `offset` is twice the zero point plus 1, so the last shift rounds and
 * adds the zero point. */
TG_INLINE int8_t tg_requantize_usual(int32_t sum, int32_t fraction, int32_t exponent,
                                     int32_t offset) {
  const int32_t product = tg_multiply_normal(sum, fraction);
  return tg_halve_to_int8(((product + (product >> 31)) >> (-exponent - 1)) + offset);
}

/* Requantizes a block of TG_BLOCK_PIXELS pixels from channel `first` on. Returns the first channel
 * that fails tg_is_usual, or the channel count. */
TG_KERNEL int32_t tg_requantize_run(const tg_block* block, int32_t first, int32_t offset,
                                    int8_t* out) {
  const int32_t step = block->step;
  const int32_t* constants = block->biases + first;
  const int32_t* sums = block->sums + first;
  const int32_t* const end = block->sums + block->channels;
  for (out += first; sums != end; ++sums, ++constants, ++out) {
    const int32_t bias = constants[0], fraction = constants[step], exponent = constants[2 * step];
    if (!tg_is_usual(fraction, exponent)) break;
    TG_UNROLL
    for (int32_t pixel = 0; pixel < TG_BLOCK_PIXELS; ++pixel) {
      const int32_t sum = tg_wrapping_add(sums[pixel * TG_BLOCK_CHANNELS], bias);
      out[pixel * step] = tg_requantize_usual(sum, fraction, exponent, offset);
    }
  }
  return (int32_t)(sums - block->sums);
}

TG_KERNEL void tg_requantize_block(const tg_block* block, const tg_output* output, int8_t* out) {
  const int32_t step = block->step, pixels = block->pixels, channels = block->channels;
  const int32_t offset = 2 * output->zero_point + 1;
  for (int32_t i = 0; i < channels; ++i) {
    if (pixels == TG_BLOCK_PIXELS) i = tg_requantize_run(block, i, offset, out);
    if (i == channels) break;
    const int32_t fraction = block->biases[step + i], exponent = block->biases[2 * step + i];
    if (!tg_is_usual(fraction, exponent)) {
      tg_requantize_channel(block, i, output, out);
      continue;
    }
    for (int32_t pixel = 0; pixel < pixels; ++pixel) {
      const int32_t sum =
          tg_wrapping_add(block->sums[pixel * TG_BLOCK_CHANNELS + i], block->biases[i]);
      out[pixel * step + i] = tg_requantize_usual(sum, fraction, exponent, offset);
    }
  }
  /* Most layers clamp to the whole int8 range, which has been done. A narrower range takes another
   * pass. */
  const int32_t low = output->low, high = output->high;
  for (int32_t pixel = 0; pixel < pixels && high - low < 255; ++pixel, out += step) {
    for (int32_t i = 0; i < channels; ++i) out[i] = (int8_t)tg_clamp(out[i], low, high);
  }
}

TG_KERNEL void tg_round_block(const tg_block* block, const tg_output* output, tg_any_int16* out) {
  const int32_t step = block->step, pixels = block->pixels, low = output->low, high = output->high;
  const int32_t* sums = block->sums;
  const int32_t* const end = sums + block->channels;
  for (const int32_t* constants = block->biases; sums != end; ++sums, ++constants, ++out) {
    const int32_t bias = constants[0], fraction = constants[step], shift = -1 - constants[2 * step];
    for (int32_t pixel = 0; pixel < pixels; ++pixel) {
      const int32_t sum = tg_wrapping_add(sums[pixel * TG_BLOCK_CHANNELS], bias);
      const int32_t doubled = (int32_t)((int64_t)sum * fraction >> 32) >> shift;
      out[pixel * step] = (int16_t)tg_clamp(doubled - (doubled >> 1), low, high);
    }
  }
}

/* tg_rescale for a multiplier that passes tg_is_small. */
TG_INLINE int32_t tg_rescale_small(int32_t x, int32_t fraction, int32_t exponent) {
  const int32_t product = tg_multiply_normal(x, fraction);
  if (exponent == 0) return product;
  const int32_t doubled = (product + (product >> 31)) >> (-exponent - 1);
  return doubled - (doubled >> 1);
}

TG_KERNEL int32_t tg_rescale_rarely(int32_t x, int32_t fraction, int32_t exponent) {
  return tg_rescale(x, fraction, exponent);
}

TG_INLINE void tg_scale_row(const tg_row* given, const tg_output* output, void* out, int32_t type) {
  const tg_row row = *given;
  const int32_t zero_point = output->zero_point, low = output->low, high = output->high;
  if (row.step == 0 && tg_is_small(*row.fractions, *row.exponents) && *row.exponents < 0) {
    /* One multiplier stays in registers. */
    const int32_t fraction = *row.fractions, shift = -*row.exponents - 1;

    for (int32_t i = 0; i < row.count; ++i) {
      const int32_t product =
          tg_multiply_normal(tg_wrapping_add(row.sums[i], row.biases[i]), fraction);
      const int32_t doubled = (product + (product >> 31)) >> shift;
      tg_put(out, type, i,
             tg_clamp_rarely(tg_wrapping_add(doubled - (doubled >> 1), zero_point), low, high));
    }
    return;
  }
  for (int32_t i = 0, at = 0; i < row.count; ++i, at += row.step) {
    const int32_t sum = tg_wrapping_add(row.sums[i], row.biases[i]);
    const int32_t fraction = row.fractions[at], exponent = row.exponents[at];
    const int32_t scaled = tg_is_small(fraction, exponent)
                               ? tg_rescale_small(sum, fraction, exponent)
                               : tg_rescale_rarely(sum, fraction, exponent);
    tg_put(out, type, i, tg_clamp(tg_wrapping_add(scaled, zero_point), low, high));
  }
}

TG_INLINE int32_t tg_align_small(const tg_binary* op, int side, int32_t value) {
  const uint32_t shifted = (uint32_t)(value - op->zero_points[side]) << op->headroom_bits;
  return tg_rescale_small((int32_t)shifted, op->fractions[side], op->exponents[side]);
}

/* The multipliers that it uses must pass tg_is_small. */
TG_INLINE void tg_combine_rows(const tg_binary* op, int32_t kind, const void* a, const void* b,
                               int32_t in_type, void* out, int32_t out_type, int32_t count) {
  for (int32_t i = 0; i < count; ++i) {
    const int32_t x = tg_get(a, in_type, i), y = tg_get(b, in_type, i);
    const int32_t raw =
        kind == TG_BINARY_ADD
            ? tg_wrapping_add(tg_align_small(op, 0, x), tg_align_small(op, 1, y))
            : (int32_t)((uint32_t)(x - op->zero_points[0]) * (uint32_t)(y - op->zero_points[1]));
    const int32_t scaled = tg_rescale_small(raw, op->fractions[2], op->exponents[2]);
    tg_put(out, out_type, i,
           tg_clamp(tg_wrapping_add(scaled, op->zero_points[2]), op->low, op->high));
  }
}

#endif
