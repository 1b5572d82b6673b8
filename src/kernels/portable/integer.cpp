// Plain loops, shaped so that a compiler can vectorise them for any processor.
#include <algorithm>
#include <array>
#include <cstring>

#include "kernels/elementwise.h"
#include "kernels/portable/portable.h"

namespace tegula::kernels::portable {
namespace {

using Sums = std::array<int32_t, kBlock>;

Sums block_sums(const PairGemm& op, const int16_t* window, int64_t block) {
  Sums sums{};
  const int8_t* weights = op.weights + block * op.block_step;
  for (int64_t step = 0; step < op.steps; ++step, weights += 2 * kBlock) {
    const int16_t* values = window + op.offsets[step];
    for (int64_t lane = 0; lane < kBlock; ++lane) {
      const auto first = static_cast<int16_t>(weights[2 * lane] - op.weight_zero_point);
      const auto second = static_cast<int16_t>(weights[2 * lane + 1] - op.weight_zero_point);
      sums[lane] = tg_wrapping_add(sums[lane], values[0] * first + values[1] * second);
    }
  }
  return sums;
}

Sums block_sums(const QuadGemm& op, const int8_t* window, int64_t block) {
  std::array<uint32_t, 4 * kBlock> parts{};
  uint32_t window_sum = 0;
  const int8_t* weights = op.weights_of(block);
  for (int64_t step = 0; step < op.steps; ++step, weights += kQuadStepBytes) {
    int8_t values[4 * kBlock];
    for (int64_t lane = 0; lane < kBlock; ++lane) {
      std::memcpy(values + 4 * lane, window + op.offsets[step], 4);
    }
#pragma GCC unroll 1
    for (int64_t i = 0; i < 4 * kBlock; ++i) {
      parts[i] += static_cast<int16_t>(values[i] * weights[i]);
    }
    if (op.window_weight != 0) window_sum += values[0] + values[1] + values[2] + values[3];
  }
  Sums sums;
  for (int64_t lane = 0; lane < kBlock; ++lane) {
    const uint32_t* own = &parts[4 * lane];
    sums[lane] = static_cast<int32_t>(own[0] + own[1] + own[2] + own[3] +
                                      window_sum * static_cast<uint32_t>(op.window_weight));
  }
  return sums;
}

Sums block_sums(const Depthwise& op, const RowPair* window, int64_t block) {
  Sums sums{};
  const RowPair* weights = op.weights + block * op.block_step;
  for (int64_t step = 0; step < op.steps; ++step, weights += kBlock) {
    const RowPair* values = window + op.offsets[step] + block * kBlock;
#pragma GCC unroll 1
    for (int64_t lane = 0; lane < kBlock; ++lane) {
      sums[lane] = tg_wrapping_add(sums[lane], values[lane].upper * weights[lane].upper +
                                                   values[lane].lower * weights[lane].lower);
    }
  }
  return sums;
}

// Calls `visit(sums, block, to)` for each block of each pixel.
template <typename Op, typename Out, typename Visit>
void for_each_block(const Op& op, Pixels<Out> out, Visit visit) {
  const auto& windows = op.windows;
  for (int64_t row = 0; row < windows.rows; ++row) {
    for (int64_t column = 0; column < windows.columns; ++column) {
      const auto* window = windows.input + row * windows.row_step + column * windows.column_step;
      Out* pixel = out.start + row * out.row_step + column * out.column_step;
      for (int64_t block = 0; block * kBlock < op.channels; ++block) {
        visit(block_sums(op, window, block), block, pixel + block * kBlock);
      }
    }
  }
}

void requantize_block(const int32_t* sums, const Rescale& block, int32_t rule, OutputRange range,
                      int64_t count, int8_t* out) {
  for (int64_t lane = 0; lane < std::min(count, kBlock); ++lane) {
    const int32_t scaled = tg_scale_sum(rule, tg_wrapping_add(sums[lane], block.bias[lane]),
                                        block.fraction[lane], block.exponent[lane]);
    out[lane] = static_cast<int8_t>(
        tg_clamp(tg_wrapping_add(scaled, range.zero_point), range.low, range.high));
  }
}

template <typename Op>
void requantizing(const Op& op, const Requantizer& requantizer, Pixels<int8_t> out) {
  const int32_t rule = requantizer.scaling == Scaling::kFloat32 ? TG_ROUND_FLOAT32 : TG_ROUND_TWICE;
  for_each_block(op, out, [&](const Sums& sums, int64_t block, int8_t* to) {
    requantize_block(sums.data(), requantizer.blocks[block].rescale, rule, requantizer.range,
                     op.channels - block * kBlock, to);
  });
}

template <typename Op>
void accumulating(const Op& op, Pixels<int32_t> out) {
  for_each_block(op, out, [](const Sums& sums, int64_t /*block*/, int32_t* to) {
    std::transform(sums.begin(), sums.end(), to, to, tg_wrapping_add);
  });
}

void quad_sums(const QuadGemm& op, const ScalingBlock* blocks, Pixels<int32_t> out) {
  for_each_block(op, out, [&](const Sums& sums, int64_t block, int32_t* to) {
    std::transform(sums.begin(), sums.begin() + std::min(kBlock, op.channels - block * kBlock),
                   blocks[block].rescale.bias, to, tg_wrapping_add);
  });
}

void requantize(const int32_t* sums, int64_t pixels, int64_t channels, const Rescale* blocks,
                OutputRange range, int8_t* out, int64_t pixel_step) {
  for (int64_t pixel = 0; pixel < pixels; ++pixel) {
    for (int64_t first = 0; first < channels; first += kBlock, sums += kBlock) {
      requantize_block(sums, blocks[first / kBlock], TG_ROUND_TWICE, range, channels - first,
                       out + pixel * pixel_step + first);
    }
  }
}

}  // namespace

void widen(const int8_t* from, int16_t* to, int64_t count) { std::copy_n(from, count, to); }

bool split(Unsigned /*side*/, const int8_t* from, int8_t* to, int8_t* /*excess*/, int64_t count) {
  if (from != to) std::memcpy(to, from, count);
  return false;
}

void pair_rows(const int8_t* upper, const int8_t* lower, RowPair* __restrict to, int64_t count) {
  for (int64_t i = 0; i < count; ++i) {
    to[i].upper = int16_t{upper[i]};
    to[i].lower = int16_t{lower[i]};
  }
}

void binary(const tg_binary& op, const int8_t* a, const int8_t* b, int8_t* out, int64_t count) {
  const tg_binary own = op;  // A store through `out` could otherwise change it.
  for (int64_t i = 0; i < count; ++i) {
    out[i] = static_cast<int8_t>(tg_binary_apply(&own, own.kind, a[i], b[i]));
  }
}

void arg_max(const int8_t* in, int64_t lines, int64_t length, uint8_t* out) {
  for (int64_t line = 0; line < lines; ++line, in += length) {
    int32_t best = INT32_MIN;
    for (int32_t i = 0; i < length; ++i) best = std::max(best, in[i] * 256 + 255 - i);
    out[line] = static_cast<uint8_t>(~best);
  }
}

const IntegerKernels kInteger = {.byte_product = ByteProduct::kSigned,
                                 .widen = widen,
                                 .pair_gemm = requantizing<PairGemm>,
                                 .pair_accumulate = accumulating<PairGemm>,
                                 .split = split,
                                 .quad_gemm = requantizing<QuadGemm>,
                                 .quad_sums = quad_sums,
                                 .pair_rows = pair_rows,
                                 .depthwise = requantizing<Depthwise>,
                                 .depthwise_accumulate = accumulating<Depthwise>,
                                 .requantize = requantize,
                                 .binary = binary,
                                 .lookup = lookup<uint8_t, uint8_t>,
                                 .arg_max = arg_max};

}  // namespace tegula::kernels::portable
