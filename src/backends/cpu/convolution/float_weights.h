#pragma once

#include "backends/weight_store.h"
#include "base/arithmetic.h"
#include "kernels/products.h"

namespace tegula::cpu {

struct Matrices {
  int64_t groups, channels, depth;

  int64_t size() const { return channels * depth; }
  int64_t packed_size() const { return round_up(channels, kernels::kFloatBlock) * depth; }
};

/// For `FloatConvolution`, one group after another.
std::span<const float> packed_floats(const Constant& weights, Matrices shape, WeightStore& store);

}  // namespace tegula::cpu
