#include "backends/opencl/ops/products.h"

#include "base/elements.h"
#include "graph/quantization.h"

namespace tegula::opencl {
namespace {

constexpr const char* kRoundTwice = R"(
  const int$N steps = rescale$LANES(a, AT(const int$N, fractions + channel), AT(const int$N, exponents + channel));
  result = convert_$RESULT$N(clamp(as_int$N(as_uint$N(steps) + (uint)zero), (int$N)low, (int$N)high));)";

constexpr const char* kRoundFloat = R"(
  const float$N real = convert_float$N(a) * as_float$N(AT(const int$N, fractions + channel));
  result = convert_$RESULT$N(clamp(round_to_even$LANES(real) + zero, (int$N)low, (int$N)high));)";

constexpr const char* kRoundByAnyRule = R"(
  const int steps = tg_scale_sum($RULE, a, fractions[channel + lane], exponents[channel + lane]);
  result = tg_clamp(tg_wrapping_add(steps, zero), low, high);)";

Step scaling_step(const Site& site, const Scaling& scaling, DType sums) {
  const Tensor& output = site.output();
  if (sums == DType::kFloat32) {
    Step step("result = BETWEEN(float$N, a, low, high);", true);
    add_clamp(step, scaling.clamp, sums);
    return step;
  }
  const bool is_narrow = sums == DType::kInt32 && size_of(output.type) <= 2;
  Step step = is_narrow && scaling.rounding == Rounding::kTwice     ? Step(kRoundTwice, true)
              : is_narrow && scaling.rounding == Rounding::kFloat32 ? Step(kRoundFloat, true)
                                                                    : Step(kRoundByAnyRule);
  const auto by_channel = [&](int32_t Multiplier::*part) {
    const auto make = [part, all = scaling.multipliers, channels = output.channels()] {
      std::vector<int32_t> words(channels);
      for (int64_t i = 0; i < channels; ++i) words[i] = all[all.size() == 1 ? 0 : i].*part;
      return Bytes(std::move(words));
    };
    return Packed{4 * output.channels(), make};
  };
  const IntegerRange range = range_of(output.type, scaling.clamp);
  step.reads("fractions", DType::kInt32, by_channel(&Multiplier::fraction))
      .reads("exponents", DType::kInt32, by_channel(&Multiplier::exponent))
      .ints({{"zero", output.zero_point}, {"low", range.low}, {"high", range.high}})
      .with({{"RULE", static_cast<int>(scaling.rounding)}, {"RESULT", output.type}});
  return step;
}

}  // namespace

Result<int> add_epilogue(Kernel& kernel, const Site& site, const Scaling& scaling, DType sums,
                         int64_t run, int most_lanes) {
  Step& step = kernel.steps.emplace_back(scaling_step(site, scaling, sums));
  step.operands = {{sums, Step::Operand::From::kValue}};
  step.type = site.output().type;
  kernel.with({{"SUM", sums}});
  return add_followers(kernel, site, run, most_lanes);
}

Packed biases_of(const Site& site, std::optional<int32_t> input_gain) {
  const auto make = [input_gain, &graph = site.graph, &node = site.node] {
    const Tensor& bias = graph.input(node, 2);
    Bytes stored = bias.data.decoded();
    if (bias.type == DType::kFloat32) return stored;
    const std::vector<int64_t> folded =
        input_gain ? folded_bias(graph, node, *input_gain) : std::vector<int64_t>();
    std::vector<int32_t> words(bias.elements());
    for (int64_t i = 0; i < std::ssize(words); ++i)
      words[i] = input_gain ? static_cast<int32_t>(folded[i])
                            : load_element<int32_t>(stored.data(), bias.type, i);
    return Bytes(std::move(words));
  };
  return {4 * site.output().channels(), make};
}

}  // namespace tegula::opencl
