#pragma once

#include "backends/host_kernel.h"

namespace tegula::cpu {

/// Workers share a convolution's rows, so that each mostly reads what it wrote itself. They share
/// its channels where rows are few, or where fetching the weights costs more than the activations.
class Sharing {
 public:
  struct Share {
    Interval rows;
    Interval channels;
  };

  Sharing(int64_t rows, int64_t channels, int64_t weight_bytes, int64_t activation_bytes)
      : rows_(rows),
        channels_(channels),
        grains_(divide_up(channels, kGrain)),
        is_heavy_(weight_bytes > std::max(kCachedWeightBytes, activation_bytes)) {}

  int64_t items() const { return std::max(rows_, grains_); }

  Share of(Part part) const {
    if (part.count == 1) return {{0, rows_}, {0, channels_}};
    const int64_t plenty = int64_t{3} * part.count;
    if (rows_ >= std::min(grains_, plenty) && !(is_heavy_ && grains_ >= plenty)) {
      return {part.of(rows_), {0, channels_}};
    }
    return {{0, rows_}, part.of(grains_).scaled(kGrain).within({0, channels_})};
  }

 private:
  static constexpr int64_t kGrain = 16;  // The channels of one tile.
  static constexpr int64_t kCachedWeightBytes = 64 << 10;

  int64_t rows_, channels_, grains_;
  bool is_heavy_;
};

}  // namespace tegula::cpu
