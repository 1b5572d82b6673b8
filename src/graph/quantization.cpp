#include "graph/quantization.h"

#include <algorithm>
#include <cmath>

#include "base/elements.h"
#include "embedded/rounding.h"

namespace tegula {
namespace {

Bytes row_sums(std::span<const int8_t> rows, int64_t depth) {
  constexpr int64_t kRun = 256;  // Sums of so many bytes fit 16 bits, which vectorise best.
  std::vector<int64_t> sums(rows.size() / depth);
  const int8_t* row = rows.data();
  for (int64_t& sum : sums) {
    for (int64_t first = 0; first < depth; first += kRun) {
      int16_t part = 0;
      for (int64_t i = first, end = std::min(first + kRun, depth); i < end; ++i) part += row[i];
      sum += part;
    }
    row += depth;
  }
  return Bytes(std::move(sums));
}

}  // namespace

Multiplier to_multiplier(double real) {
  int exponent = 0;
  int64_t fraction = std::llround(std::ldexp(std::frexp(real, &exponent), 31));
  if (fraction == int64_t{1} << 31) {
    fraction /= 2;
    ++exponent;
  }
  if (exponent < -31) return {};
  return {static_cast<int32_t>(fraction), exponent};
}

Multiplier float64_multiplier(double real) { return std::bit_cast<Multiplier>(real); }

Multiplier float32_multiplier(float real) { return {std::bit_cast<int32_t>(real)}; }

IntegerRange range_of(DType type, Clamp clamp) {
  const double half = std::ldexp(1, std::min<int>(8 * size_of(type), 32) - 1);
  const bool is_unsigned = type == DType::kUInt8 || type == DType::kBool;
  const auto within = [&](double value) {
    return static_cast<int32_t>(is_unsigned ? std::clamp(value, 0.0, 2 * half - 1)
                                            : std::clamp(value, -half, half - 1));
  };
  return {within(clamp.low), within(clamp.high)};
}

std::vector<int64_t> weight_sums(const Tensor& weights) {
  const int64_t depth = element_count(weights.shape, 1);
  const Bytes stored = weights.data.form(
      {"row sums", {depth}}, [&] { return row_sums(weights.data.decoded().as<int8_t>(), depth); });
  std::vector sums(stored.as<int64_t>().begin(), stored.as<int64_t>().end());
  for (int64_t& sum : sums) sum -= depth * weights.zero_point;
  return sums;
}

std::vector<int64_t> folded_bias(const Graph& graph, const Node& convolution, int32_t input_gain) {
  const Tensor& bias = graph.input(convolution, 2);
  const int64_t zero_point = graph.input(convolution).zero_point + input_gain;
  const std::vector<int64_t> sums = zero_point == 0 ? std::vector<int64_t>(bias.elements())
                                                    : weight_sums(graph.input(convolution, 1));
  const Bytes biases = bias.data.decoded();
  std::vector<int64_t> folded(bias.elements());
  for (int64_t channel = 0; channel < std::ssize(folded); ++channel) {
    folded[channel] = static_cast<int64_t>(
        load_element<uint64_t>(biases.data(), bias.type, channel) - zero_point * sums[channel]);
  }
  return folded;
}

std::array<int32_t, 256> softmax_numerators(const Softmax& op) {
  std::array<int32_t, 256> table{};
  for (int32_t distance = 0; distance < 256; ++distance) {
    table[distance] =
        tg_softmax_numerator(distance, op.multiplier.fraction, op.multiplier.exponent);
  }
  return table;
}

}  // namespace tegula
