// The small integer kernels, and the table of plain NEON.
#include "kernels/neon/neon.h"
#include "kernels/neon/scalers.h"
#include "kernels/portable/portable.h"

namespace tegula::kernels::neon {
namespace {

void requantize(const int32_t* sums, int64_t pixels, int64_t channels, const Rescale* blocks,
                OutputRange range, int8_t* out, int64_t pixel_step) {
  for (int64_t pixel = 0; pixel < pixels; ++pixel) {
    for (int64_t first = 0; first < channels; first += kBlock, sums += kBlock) {
      const Rescale& block = blocks[first / kBlock];
      const Eight own = load(sums);
      const Eight bias = load(block.bias);
      const Eight scaled = rescale({plus(own.low, bias.low), plus(own.high, bias.high)}, block);
      store(out + pixel * pixel_step + first, narrow(scaled, range), channels - first);
    }
  }
}

void binary(const tg_binary& rule, const int8_t* a, const int8_t* b, int8_t* out, int64_t count) {
  const tg_binary op = rule;  // A store through `out` could otherwise change it.
  const auto scaled = [&](int32x4_t x, int i) {
    return rescale(x, vdupq_n_s32(op.fractions[i]), vdupq_n_s32(op.exponents[i]));
  };
  const auto four = [&](int16x4_t x, int16x4_t y) {
    if (op.kind == TG_BINARY_MULTIPLY) return scaled(vmull_s16(x, y), 2);
    const int32x4_t headroom = vdupq_n_s32(op.headroom_bits);
    const uint32x4_t first = vreinterpretq_u32_s32(scaled(vshlq_s32(vmovl_s16(x), headroom), 0));
    const uint32x4_t second = vreinterpretq_u32_s32(scaled(vshlq_s32(vmovl_s16(y), headroom), 1));
    return scaled(vreinterpretq_s32_u32(op.kind == TG_BINARY_ADD ? first + second : first - second),
                  2);
  };
  const bool has_vectors =
      op.rounding == TG_ROUND_TWICE &&
      (op.kind == TG_BINARY_ADD || op.kind == TG_BINARY_SUBTRACT || op.kind == TG_BINARY_MULTIPLY);
  int64_t at = 0;
  for (; has_vectors && at + 8 <= count; at += 8) {
    const int16x8_t x =
        vsubl_s8(vld1_s8(a + at), vdup_n_s8(static_cast<int8_t>(op.zero_points[0])));
    const int16x8_t y =
        vsubl_s8(vld1_s8(b + at), vdup_n_s8(static_cast<int8_t>(op.zero_points[1])));
    const Eight result = {four(vget_low_s16(x), vget_low_s16(y)),
                          four(vget_high_s16(x), vget_high_s16(y))};
    vst1_s8(out + at, narrow(result, {op.zero_points[2], op.low, op.high}));
  }
  portable::binary(op, a + at, b + at, out + at, count - at);
}

void lookup(const uint8_t* table, const uint8_t* in, uint8_t* out, int64_t count) {
  const uint8x16x4_t quarters[4] = {vld1q_u8_x4(table), vld1q_u8_x4(table + 64),
                                    vld1q_u8_x4(table + 128), vld1q_u8_x4(table + 192)};
  int64_t at = 0;
  for (; at + 16 <= count; at += 16) {
    const uint8x16_t index = vld1q_u8(in + at);
    uint8x16_t values = vqtbl4q_u8(quarters[0], index);
    TG_UNROLL for (int i = 1; i < 4; ++i) {
      values = vqtbx4q_u8(values, quarters[i], vsubq_u8(index, vdupq_n_u8(64 * i)));
    }
    vst1q_u8(out + at, values);
  }
  for (; at < count; ++at) out[at] = table[in[at]];
}

}  // namespace

const IntegerKernels kInteger = {.byte_product = ByteProduct::kNone,
                                 .widen = portable::widen,
                                 .pair_gemm = pair_gemm,
                                 .pair_accumulate = pair_accumulate,
                                 .split = portable::split,

                                 .pair_rows = portable::pair_rows,
                                 .depthwise = depthwise,
                                 .depthwise_accumulate = depthwise_accumulate,
                                 .direct_depthwise = direct_depthwise,
                                 .requantize = requantize,
                                 .binary = binary,
                                 .lookup = lookup,
                                 .arg_max = portable::arg_max};

}  // namespace tegula::kernels::neon
