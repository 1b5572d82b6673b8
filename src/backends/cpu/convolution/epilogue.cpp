#include "backends/cpu/convolution/epilogue.h"

namespace tegula::cpu {

bool kernels_round(Rounding rounding, std::span<const Multiplier> multipliers, int64_t depth,
                   double largest_bias) {
  if (rounding != Rounding::kFloat32) return rounding == Rounding::kTwice;
  return static_cast<double>(depth) * 255 * 255 + largest_bias <= INT32_MAX &&
         std::ranges::all_of(multipliers, [](Multiplier multiplier) {
           return std::isfinite(tg_float_of(multiplier.fraction));
         });
}

kernels::Requantizer pack_requantizer(const ConvolutionSite& layer, int64_t groups,
                                      kernels::Unsigned side, WeightStore& store) {
  using kernels::kBlock;
  const int64_t channels = layer.output().channels() / groups;
  const int64_t blocks = divide_up(channels, kBlock);
  kernels::Requantizer requantizer{.range = output_range(layer.output(), layer.op.clamp)};
  const auto pack = [&](kernels::ScalingBlock* to) {
    const bool is_unsigned = side == kernels::Unsigned::kInput;
    const ChannelConstants constants(layer.graph, layer.node, is_unsigned ? 128 : 0);
    for (int64_t group = 0; group < groups; ++group) {
      for (int64_t c = 0; c < channels; ++c) {
        constants.place(group * channels + c, &to[group * blocks + c / kBlock].rescale, c % kBlock);
      }
    }
    requantizer.scaling = layer.op.rounding == Rounding::kFloat32
                              ? kernels::Scaling::kFloat32
                              : kernels::complete({to, to + groups * blocks}, requantizer.range);
  };
  requantizer.blocks = store.own<kernels::ScalingBlock>(groups * blocks + 1, pack).data();
  return requantizer;
}

WideEpilogue::WideEpilogue(const ConvolutionSite& layer, WeightStore& store)
    : op_(layer.op),
      output_(layer.output()),
      range_(range_of(output_.type, op_.clamp)),
      set_(layer.set.value),
      gives_sums_(layer.gives_sums) {
  bias_ = store.own<int64_t>(output_.channels(), [&](int64_t* to) {
    std::ranges::copy(folded_bias(layer.graph, layer.node), to);
  });
  if (output_.type != DType::kInt16 || op_.rounding != Rounding::kOnce) return;
  const auto pack = [&](kernels::WideScaling* to) {
    for (int64_t c = 0; c < output_.channels(); ++c) {
      const auto [fraction, exponent] = op_.multipliers[c];
      to[c / kernels::kBlock].place(c % kernels::kBlock, bias_[c], fraction, exponent);
    }
  };
  scaling_ = store.own<kernels::WideScaling>(divide_up(output_.channels(), kernels::kBlock), pack);
}

void WideEpilogue::store(const Sums& sums, int64_t pixels, Interval channels, uint8_t* out,
                         int64_t pixel_bytes) const {
  if (gives_sums_) {
    for (int64_t pixel = 0; pixel < pixels; ++pixel, out += pixel_bytes) {
      for (int64_t c = channels.begin; c < channels.end; ++c)
        reinterpret_cast<uint32_t*>(out)[c] =
            static_cast<uint64_t>(bias_[c]) + sums[pixel * kChannels + c - channels.begin];
    }
    return;
  }
  // A group may start within a block.
  if (!scaling_.empty() && channels.begin % kernels::kBlock == 0) {
    for (int64_t pixel = 0; pixel < pixels; ++pixel, out += pixel_bytes) {
      set_.scale_wide(&scaling_[channels.begin / kernels::kBlock],
                      {output_.zero_point, range_.low, range_.high}, &sums[pixel * kChannels],
                      reinterpret_cast<int16_t*>(out) + channels.begin, channels.size());
    }
    return;
  }
  const auto all = [&, range = range_, zero_point = output_.zero_point,
                    rounding = op_.rounding]<typename T>(T /*zero*/) {
    for (int64_t c = channels.begin; c < channels.end; ++c) {
      const auto bias = static_cast<uint64_t>(bias_[c]);
      const Multiplier multiplier = op_.multipliers[c];
      for (int64_t pixel = 0; pixel < pixels; ++pixel) {
        const auto sum = static_cast<int64_t>(bias + sums[pixel * kChannels + c - channels.begin]);
        reinterpret_cast<T*>(out + pixel * pixel_bytes)[c] =
            static_cast<T>(requantize(rounding, sum, multiplier, zero_point, range));
      }
    }
  };
  if (output_.type == DType::kInt8) return all(int8_t{});
  if (output_.type == DType::kInt32) return all(int32_t{});
  all(int16_t{});
}

}  // namespace tegula::cpu
