#pragma once

#include "backends/opencl/ops/ops.h"

// What convolutions and matrix products share.
namespace tegula::opencl {

/// How a sum becomes the node's output.
struct Scaling {
  Rounding rounding = Rounding::kTwice;
  Clamp clamp;
  /// One for each of the output's channels, or one for all; none for floats. They must last as long
  /// as the graph.
  std::span<const Multiplier> multipliers;
};

/// Makes `$FINISH` scale sums of that type, whose first lane is of `channel`, and then compute the
/// site's followers. The rest is as for `add_followers`.
Result<int> add_epilogue(Kernel& kernel, const Site& site, const Scaling& scaling, DType sums,
                         int64_t run, int most_lanes);

/// Whether int8 sums of that depth and bias stay within 32 bits, padding included.
inline bool fits_32_bits(int64_t taps, int64_t depth, int64_t largest_bias) {
  return (taps * round_up(depth, 4) + 4 * kStagedWords) * 255 * 255 + largest_bias <= INT32_MAX;
}

/// A convolution, or a batch of matrix products expressed as pointwise convolutions. Kernels take
/// the depth in words, each of one float or four int8.
struct Tiles {
  Window window;
  Shape input;
  Shape output;
  int64_t groups = 1;
  int64_t batches = 1;  ///< Each has its own weights.
  bool is_float = false;
  int32_t weight_zero_point = 0;
  Choice choice;

  int64_t depth() const { return input[3] / groups; }
  int64_t words_per_tap() const { return is_float ? depth() : divide_up(depth(), 4); }
  int64_t pixels() const { return element_count(output, 0, 3) / batches; }
  int64_t panels_per_group() const { return divide_up(output[3] / groups, choice.tiling.panel()); }

  /// The weights are words in the order [batch, group, panel, word, channel of the panel], each
  /// channel with this many. What is only there to fill up holds the weights' zero point.
  int64_t words() const {
    return round_up(window.taps() * words_per_tap(),
                    choice.tiling.memory == Tiling::Memory::kLocal ? kStagedWords : 1);
  }
  int64_t weight_bytes() const {
    return 4 * batches * groups * panels_per_group() * words() * choice.tiling.panel();
  }

  void choose(const Site& site);

  /// Adds the kernels that multiply the site's first input by the weights. The biases are by batch
  /// and channel, and have the input's zero point folded in.
  Status add_to(Work& work, const Site& site, const Scaling& scaling, Argument::Value weights,
                Argument::Value biases) const;
};

/// A convolution's, in 32 bits. With a gain, they are as `folded_bias` gives them.
Packed biases_of(const Site& site, std::optional<int32_t> input_gain);

Result<Work> depthwise(const Convolution& op, const Site& site, const Scaling& scaling);

}  // namespace tegula::opencl
