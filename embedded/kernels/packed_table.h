/* A function of int16 in a few kilobytes, where its plain table has 128. Each block of 128 inputs
 * is a straight line, plus a rest for each input in as few bits as that block needs. */
#ifndef TEGULA_EMBEDDED_KERNELS_PACKED_TABLE_H
#define TEGULA_EMBEDDED_KERNELS_PACKED_TABLE_H

#include "embedded/kernels/elements.h"
#include "embedded/kernels/simd/select.h"

#define TG_TABLE_BLOCK 128
/* A rest is read from two bytes. */
#define TG_MOST_REST_BITS 9

typedef struct {
  int16_t base, rise;
  uint16_t
      start; /* Of its rests, in sixteens of bytes. The next block's is their bits further on. */
} tg_table_block;

typedef struct {
  int32_t count;
  /* A mirrored table has only the inputs from 0 up, and f(-x) is `mirror` - f(x). Otherwise the
   * first entry is for -32768. */
  int32_t is_mirrored, mirror;
  int32_t shift; /* Entries are that many bits too small, */
  int32_t most;  /* and then stop at this. */
  int32_t blocks;
} tg_packed_table;

#ifdef TG_HAS_HELIUM
/* As the loop below, for four inputs. */
TG_INLINE int32x4_t tg_look_up_lanes(const tg_packed_table* op, int32x4_t x,
                                     const tg_table_block* blocks, const uint8_t* rests) {
  const uint32x4_t at = vreinterpretq_u32_s32(vabsq_s32(x));
  const uint32x4_t within = vandq_u32(at, vdupq_n_u32(TG_TABLE_BLOCK - 1));
  const uint32x4_t block = vmulq_n_u32(vshrq_n_u32(at, 7), sizeof *blocks);
  const uint32x4_t start = vldrhq_gather_offset_u32(&blocks[0].start, block);
  const uint32x4_t bits = vsubq_u32(vldrhq_gather_offset_u32(&blocks[1].start, block), start);
  const uint32x4_t first = vmlaq_n_u32(vmulq_u32(within, bits), start, 16 * 8),
                   byte = vshrq_n_u32(first, 3);
  const uint32x4_t pair = vsliq_n_u32(vldrbq_gather_offset_u32(rests, byte),
                                      vldrbq_gather_offset_u32(rests + 1, byte), 8);
  const uint32x4_t moved =
      vshlq_u32(pair, vnegq_s32(vreinterpretq_s32_u32(vandq_u32(first, vdupq_n_u32(7)))));
  const uint32x4_t rest =
      vbicq_u32(moved, vshlq_u32(vdupq_n_u32(~0U), vreinterpretq_s32_u32(bits)));
  const int32x4_t risen = vrshrq_n_s32(
      vmulq_s32(vldrhq_gather_offset_s32(&blocks->rise, block), vreinterpretq_s32_u32(within)), 7);
  const int32x4_t entry =
      vaddq_s32(vaddq_s32(vldrhq_gather_offset_s32(&blocks->base, block), risen),
                vreinterpretq_s32_u32(rest));
  const int32x4_t value = vminq_s32(vshlq_r_s32(entry, op->shift), vdupq_n_s32(op->most));
  return vsubq_m_s32(value, vdupq_n_s32(op->mirror), value, vcmpltq_n_s32(x, 0));
}
#endif

/* The blocks are followed by one that only ends the last, and then by the rests. */
TG_KERNEL void tg_look_up_packed(const tg_packed_table* given, const tg_any_int16* in,
                                 const tg_table_block* blocks, tg_any_int16* out) {
  const tg_packed_table op = *given;
  const uint8_t* const rests = (const uint8_t*)(blocks + op.blocks + 1);
  const int32_t origin = op.is_mirrored ? 0 : 32768;
  const tg_any_int16* const end = in + op.count;
#ifdef TG_HAS_HELIUM
  for (; end - in >= 4; in += 4, out += 4)
    vstrhq_s32(
        (int16_t*)out,
        tg_look_up_lanes(&op, vaddq_n_s32(vldrhq_s32((const int16_t*)in), origin), blocks, rests));
#endif
  while (in != end) {
    const int32_t x = *in++ + origin;
    const uint32_t at = (uint32_t)(x < 0 ? -x : x), within = at % TG_TABLE_BLOCK;
    const tg_table_block* block = blocks + at / TG_TABLE_BLOCK;
    const uint32_t bits = (uint32_t)block[1].start - block->start, first = within * bits;
    const uint8_t* bytes = rests + 16 * (uint32_t)block->start + first / 8;
    const uint32_t rest =
        (bytes[0] | (uint32_t)bytes[1] << 8) >> first % 8 & ~(~(uint32_t)0 << bits);
    const int32_t entry =
        block->base + ((block->rise * (int32_t)within + TG_TABLE_BLOCK / 2) >> 7) + (int32_t)rest;
    const int32_t value = tg_least((int32_t)((uint32_t)entry << op.shift), op.most);
    *out++ = (int16_t)(x < 0 ? op.mirror - value : value);
  }
}

#endif
