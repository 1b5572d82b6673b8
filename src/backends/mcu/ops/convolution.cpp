#include <algorithm>

#include "backends/mcu/lowering.h"
#include "base/elements.h"
#include "embedded/kernels/float_convolution.h"
#include "embedded/kernels/matrix_vector.h"
#include "graph/quantization.h"

namespace tegula::mcu {
namespace {

constexpr std::string_view kFastHeader = "fast_convolution.h";
// Beyond this, a tile's scratch would be megabytes.
constexpr int64_t kDeepestTile = 1 << 18;
// With so few pixels, most of a tile would be wasted.
constexpr int64_t kMostPixelsByRows = 2;
// Shorter rows of 4 bits would lose to their padding what they save.
constexpr int64_t kShallowestIn4Bits = 5;

std::vector<int64_t> biases_of(const Tensor& bias) {
  std::vector<int64_t> values;
  for (int64_t i = 0; i < bias.elements(); ++i) {
    values.push_back(load_element<int64_t>(bias.data.data(), bias.type, i));
  }
  return values;
}

Argument channel_constants(std::span<const int64_t> biases,
                           std::span<const Multiplier> multipliers) {
  std::vector<int32_t> values;
  for (const int64_t bias : biases) values.push_back(static_cast<int32_t>(bias));
  for (const Multiplier multiplier : multipliers) values.push_back(multiplier.fraction);
  for (const Multiplier multiplier : multipliers) values.push_back(multiplier.exponent);
  return constant(std::move(values));
}

Argument channels_last(const Tensor& weights) {
  const int64_t channels = weights.shape[0];
  const int64_t taps = weights.elements() / channels;
  const int64_t width = size_of(weights.type);
  std::vector<uint8_t> bytes(weights.bytes());
  for (int64_t i = 0; i < weights.elements(); ++i)
    std::memcpy(&bytes[(i % taps * channels + i / taps) * width], weights.data.data() + i * width,
                width);
  return constant(std::move(bytes));
}

// As `tg_widen_rows` reads them.
Argument in_4_bits(const Tensor& weights) {
  const int64_t depth = element_count(weights.shape, 1);
  const int64_t row_bytes = tg_widened_row_bytes(narrow(depth)) / 2;
  const uint8_t* const values = weights.data.data();
  std::vector<uint8_t> bytes(weights.shape[0] * row_bytes);
  for (int64_t i = 0; i < weights.elements(); ++i) {
    const int64_t k = i % depth;
    bytes[i / depth * row_bytes + k / 8 * 4 + k % 4] |= (values[i] & 15) << (k % 8 < 4 ? 4 : 0);
  }
  return constant(std::move(bytes));
}

// For `tg_round_block`. Nothing if a multiplier is too large for it.
std::optional<std::vector<Multiplier>> for_high_words(std::vector<Multiplier> multipliers) {
  for (Multiplier& own : multipliers) {
    if (own.fraction == 0) own.exponent = -2;
    if (own.exponent > -2 || own.exponent < -32) return std::nullopt;
    own = {tg_top_of_fraction(own.fraction) * 65536, own.exponent + 1};
  }
  return multipliers;
}

class IntegerConvolution {
 public:
  IntegerConvolution(const Convolution& op, const Site& site)
      : op_(op),
        site_(site),
        weights_(site.input(1)),
        biases_(biases_of(site.input(2))),
        depth_(narrow(element_count(weights_.shape, 1))),
        width_(narrow(size_of(site.input().type))),
        shape_{site.window_of(op.window),
               narrow(op.groups),
               type_of(site.input()),
               site.input().zero_point,
               weights_.zero_point,
               output_of(site.output(), op.rounding, op.clamp),
               narrow(site.output().channels())} {}

  Lowered lower() && {
    const bool has_zero_points = shape_.input_zero != 0 || shape_.weight_zero != 0;
    if (site_.kernels == Kernels::kLean || depth_ > kDeepestTile ||
        (width_ == 2 && has_zero_points))
      return by_definition(TG_KERNEL_IN("convolution.h", tg_convolve_integers), 1, 0);
    const int64_t largest_sum = largest_sum_of_products();
    // TG_ROUND_TWICE takes only the low 32 bits of a sum in any case.
    const auto fits = [&](int64_t bias) {
      return largest_sum - INT32_MAX <= bias && bias <= INT32_MAX - largest_sum;
    };
    if (op_.rounding != Rounding::kTwice && !std::ranges::all_of(biases_, fits)) {
      return width_ == 2 ? by_definition(TG_KERNEL_IN(kFastHeader, tg_convolve_deep_int16),
                                         TG_BLOCK_PIXELS, tile_scratch())
                         : by_definition(TG_KERNEL_IN("convolution.h", tg_convolve_integers), 1, 0);
    }
    const tg_window& window = shape_.window;
    if (op_.groups > 1 && op_.groups == window.in_channels && op_.groups == window.out_channels)
      return depthwise();
    const auto is_nibble = [](int8_t weight) { return weight >= -8 && weight < 8; };
    shape_.is_4_bits = depth_ >= kShallowestIn4Bits && shape_.weight_zero == 0 &&
                       16 * largest_sum <= INT32_MAX &&
                       std::ranges::all_of(weights_.data.as<int8_t>(), is_nibble);
    return op_.window.is_pointwise() && op_.groups == 1 && window.pixels <= kMostPixelsByRows
               ? by_rows()
               : by_tiles();
  }

 private:
  int64_t largest_sum_of_products() const {
    const std::span<const int8_t> values = weights_.data.as<int8_t>();
    int64_t largest = 0;
    for (size_t first = 0; first < values.size(); first += depth_) {
      int64_t sum = 0;
      for (const int8_t weight : values.subspan(first, depth_))
        sum += std::abs(weight - shape_.weight_zero);
      largest = std::max(largest, sum);
    }
    return largest * (width_ == 1 ? 255 : 32768);
  }

  bool is_usual() const {
    return width_ == 1 && op_.rounding == Rounding::kTwice && site_.output().type == DType::kInt8;
  }

  std::optional<std::vector<Multiplier>> usual_for_int16() const {
    const bool suits = width_ == 2 && op_.rounding == Rounding::kOnce &&
                       site_.output().type == DType::kInt16 && site_.output().zero_point == 0;
    return suits ? for_high_words(op_.multipliers) : std::nullopt;
  }

  // A vector may start in the last widened row, and end past it.
  int64_t widened_bytes() const {
    return shape_.is_4_bits != 0 ? TG_WIDENED_ROWS * tg_widened_row_bytes(depth_) + TG_WEIGHT_SLACK
                                 : 0;
  }

  int64_t tile_scratch() const {
    const int64_t gathered = tg_is_pointwise(&shape_.window) != 0 ? 0 : depth_ * width_;
    return TG_BLOCK_PIXELS * TG_BLOCK_ROW_BYTES + tg_tile_bytes(depth_, width_) +
           std::max(gathered, widened_bytes());
  }

  Lowered with(Kernel kernel, std::vector<Argument> constants, int64_t pixels_at_a_time,
               int64_t scratch_bytes) const {
    constants.insert(constants.begin(), {parameters(shape_), site_.in()});
    constants.push_back(site_.out());
    if (scratch_bytes > 0) constants.push_back(scratch());
    return {{{kernel, std::move(constants)}},
            {site_.lead_of(op_.window, pixels_at_a_time)},
            scratch_bytes};
  }

  Lowered by_definition(Kernel kernel, int64_t pixels_at_a_time, int64_t scratch_bytes) const {
    return with(kernel, {site_.in(1), constant(biases_), constant(op_.multipliers)},
                pixels_at_a_time, scratch_bytes);
  }

  Argument filters() const { return shape_.is_4_bits != 0 ? in_4_bits(weights_) : site_.in(1); }

  Lowered depthwise() const {
    const auto for_int16 = usual_for_int16();
    const Kernel kernel = is_usual()  ? TG_KERNEL_IN(kFastHeader, tg_convolve_depthwise)
                          : for_int16 ? TG_KERNEL_IN(kFastHeader, tg_convolve_depthwise_int16)
                                      : TG_KERNEL_IN(kFastHeader, tg_convolve_depthwise_any);
    return with(
        kernel,
        {channels_last(weights_), channel_constants(biases_, for_int16.value_or(op_.multipliers))},
        TG_BLOCK_PIXELS, TG_BLOCK_PIXELS * TG_BLOCK_ROW_BYTES);
  }

  Lowered by_tiles() const {
    const auto for_int16 = usual_for_int16();
    const Kernel kernel = for_int16     ? TG_KERNEL_IN(kFastHeader, tg_convolve_tiles_int16)
                          : !is_usual() ? TG_KERNEL_IN(kFastHeader, tg_convolve_tiles_any)
                          : shape_.is_4_bits != 0
                              ? TG_KERNEL_IN(kFastHeader, tg_convolve_tiles_4_bits)
                              : TG_KERNEL_IN(kFastHeader, tg_convolve_tiles);
    return with(kernel,
                {filters(), channel_constants(folded_bias(site_.graph, site_.node),
                                              for_int16.value_or(op_.multipliers))},
                TG_BLOCK_PIXELS, tile_scratch());
  }

  Lowered by_rows() {
    constexpr std::string_view kHeader = "matrix_vector.h";
    const Multiplier first = op_.multipliers[0];
    if (std::ranges::all_of(op_.multipliers, [&](Multiplier own) {
          return own.fraction == first.fraction && own.exponent == first.exponent;
        }))
      shape_.multipliers = 1;
    const DType type = site_.output().type;
    const Kernel kernel = width_ == 2 || op_.rounding != Rounding::kTwice || shape_.is_4_bits != 0
                              ? TG_KERNEL_IN(kHeader, tg_convolve_rows_any)
                          : type == DType::kInt8 ? TG_KERNEL_IN(kHeader, tg_convolve_rows)
                          : type == DType::kInt16
                              ? TG_KERNEL_IN(kHeader, tg_convolve_rows_to_int16)
                              : TG_KERNEL_IN(kHeader, tg_convolve_rows_to_int32);
    return with(
        kernel,
        {filters(), channel_constants(folded_bias(site_.graph, site_.node),
                                      std::span(op_.multipliers).first(shape_.multipliers))},
        1, TG_BLOCK_ROW_BYTES + widened_bytes());
  }

  const Convolution& op_;
  const Site& site_;
  const Tensor& weights_;
  std::vector<int64_t> biases_;
  int32_t depth_;
  int32_t width_;
  tg_convolution shape_;
};

}  // namespace

Lowered lower(const Convolution& op, const Site& site) {
  if (!site.is_float()) return IntegerConvolution(op, site).lower();
  constexpr std::string_view kHeader = "float_convolution.h";
  const tg_float_convolution shape{site.window_of(op.window), narrow(op.groups),
                                   float_range(op.clamp)};
  const bool is_depthwise = op.groups % 4 == 0 && op.groups == site.input().channels() &&
                            op.groups == site.output().channels();
  return {{{is_depthwise ? TG_KERNEL_IN(kHeader, tg_convolve_floats_depthwise)
                         : TG_KERNEL_IN(kHeader, tg_convolve_floats),
            {parameters(shape), site.in(), is_depthwise ? channels_last(site.input(1)) : site.in(1),
             site.in(2), site.out()}}},
          {site.lead_of(op.window, 1)}};
}

}  // namespace tegula::mcu
