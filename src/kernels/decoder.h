#pragma once

#include <cstdint>

// The kernels of language models. Every instruction set gives the same bits, which
// docs/language-models.md defines: lanes run across results, and never along a sum of floats.
namespace tegula::kernels {

enum class Curve : uint8_t {
  kExp,
  kTanh,
  kLogistic,
  kErf,
  kGelu,
  kGeluByTanh,
  kSwish,
  kElu,
  kLog,
  kSin,
  kCos
};

/// Weights are packed for so many outputs at once, and a cache has its keys in pages of so many.
inline constexpr int64_t kPanel = 64;
/// The most rows of a tile. A share of the work is best a multiple of it.
inline constexpr int64_t kTileRows = 6;
/// A block of weights, and a cached value, is a whole number of these.
inline constexpr int64_t kWidestLanes = 16;
/// A block of inputs that are all smaller than this counts as zeros.
inline constexpr float kLeastBlockSize = 1e-30F;
/// A key whose bias is no higher than this is masked out.
inline constexpr float kMaskedOut = -1e30F;

/// Floats as steps of their block's scale. Each has one entry for each element, or each block, of
/// one row after another.
struct QuantizedRows {
  int8_t* steps;
  float* scales;
  int32_t* sums;  ///< Of the steps.
};

/// The unsigned weights of `kPanel` outputs.
struct WeightPanel {
  /// As [depth / 4][kPanel][4]. With 4 bits, [depth / 8][kPanel][4], where the high half of a byte
  /// is the weight 4 places after that of the low half.
  const uint8_t* steps;
  const uint8_t* scales;       ///< [block][kPanel], of float32 or bfloat16.
  const uint8_t* zero_points;  ///< Likewise. If null, all are `zero_point`.
  int32_t zero_point;
  bool has_4_bits;
  bool has_short_scales;
  int64_t block;
  int64_t blocks;
};

struct BlockKernels {
  /// One row. `rest`, unless it is null, gets what the steps leave out; it may be `in`.
  void (*quantize)(const float* in, int64_t block, int64_t blocks, QuantizedRows to, float* rest);
  /// Writes `kPanel` results for each row, `out_step` apart.
  void (*multiply)(const WeightPanel& weights, QuantizedRows in, int64_t rows, float* out,
                   int64_t out_step);
};

/// out = a . b, or out += a . b, by fused multiply-adds in the order of the depth. Steps count
/// elements.
struct OrderedProduct {
  const float* a;
  int64_t a_step;
  const void* b;  ///< [depth][columns], of float32 or float16.
  bool is_half;
  int64_t rows;
  int64_t depth;
  int64_t columns;  ///< A multiple of `kWidestLanes`.
  float* out;
  int64_t out_step;
  bool adds;
};

struct AttentionKernels {
  void (*product)(const OrderedProduct& op);
  /// Turns `count` scores, a multiple of `kWidestLanes`, into exp(score - the highest). Gives their
  /// sum, or 0 if all were minus infinity.
  float (*weigh)(float* scores, int64_t count);
  void (*curve)(Curve curve, const float* in, float* out, int64_t count, float low, float high);
};

}  // namespace tegula::kernels
