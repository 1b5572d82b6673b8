#include "embedded/rounding.h"

#include <cmath>
#include <random>

#include "embedded/binary.h"
#include "kernels/elementwise.h"
#include "kernels/kernels.h"
#include "support/harness.h"

namespace tegula::testing {
namespace {

TEST(Rounding, RoundsTwice) {
  // By 1/4: a half rounds up in the product, and then away from zero in the shift.
  for (const auto& [sum, expected] :
       {std::pair{1, 1}, {-2, -1}, {2, 1}, {-1, 0}, {5, 2}, {-6, -2}}) {
    EXPECT_EQ(tg_rescale(sum, 1 << 30, -1), expected) << sum;
  }
}

// TensorFlow Lite aborts where the exponentials sum to 512 or more, so this follows the definition.
TEST(Rounding, AFlatSoftmaxOverManyClassesIsNearZero) {
  std::array<int32_t, 256> numerators{INT32_MAX};
  for (const auto& [classes, steps] : {std::pair{256, 1}, {1001, 0}, {100'000, 0}}) {
    std::vector<int8_t> row(classes);
    std::vector<int8_t> out(classes);
    kernels::softmax(numerators.data(), row.data(), out.data(), classes);
    EXPECT_THAT(out, ::testing::Each(steps - 128));
  }
}

// With no input, a product's sums are its biases.
void expect_the_rule(const kernels::KernelSet& set, const kernels::Rescale& rescale,
                     kernels::OutputRange range) {
  constexpr int kChannels = 2 * kernels::kBlock;
  const kernels::RowPair zeros[kChannels + kernels::kSlackBytes] = {};
  const int32_t offset = 0;
  kernels::ScalingBlock blocks[] = {{.rescale = rescale}, {.rescale = rescale}};
  const kernels::Scaling scaling = kernels::complete(blocks, range);
  int8_t out[kChannels];
  set.integer.depthwise({{zeros, 1, 1, 0, 0}, &offset, 1, zeros, kernels::kBlock, kChannels},
                        {blocks, range, scaling}, {out, 0, 0});
  for (int c = 0; c < kChannels; ++c) {
    const int64_t lane = c % kernels::kBlock;
    ASSERT_EQ(out[c],
              tg_requantize(rescale.bias[lane], rescale.fraction[lane], rescale.exponent[lane],
                            range.zero_point, range.low, range.high))
        << set.name;
  }
}

TEST(Rounding, VectorKernelsFollowTheRuleOverItsWholeRange) {
  std::mt19937 random(0);
  const auto any_size = [&] { return static_cast<int32_t>(random()) >> random() % 32; };
  for (int trial = 0; trial < 50'000 && !HasFailure(); ++trial) {
    kernels::Rescale block{};
    for (int lane = 0; lane < kernels::kBlock; ++lane) {
      block.fraction[lane] =
          lane == 0 ? (trial % 3) << 29 : static_cast<int32_t>(random() >> 2 | 1 << 30);
      block.exponent[lane] = -1 - static_cast<int32_t>(random() % 31) + (trial % 4 == 0 ? 20 : 0);
      block.bias[lane] =
          trial % 100 == 0 ? INT32_MAX + static_cast<uint32_t>(lane % 2) : any_size();
      if (trial % 5 != 1 || block.fraction[lane] == 0) continue;
      // Next to where the result steps.
      const double tie =
          std::ldexp(static_cast<int>(random() % 256) - 127.5, 31 - block.exponent[lane]) /
          block.fraction[lane];
      if (std::abs(tie) < 2e9)
        block.bias[lane] = static_cast<int32_t>(tie) + static_cast<int>(random() % 5) - 2;
    }
    const int32_t zero_point = static_cast<int32_t>(random() % 256) - 128;
    for (const kernels::KernelSet& set : kernels::available_kernels()) {
      expect_the_rule(set, block, {zero_point, trial % 3 == 0 ? -128 : zero_point, 127});
    }
  }
}

TEST(Rounding, VectorKernelsScaleWideSumsByTheRule) {
  using kernels::kBlock, kernels::kWideSums;
  std::mt19937_64 random(0);
  const auto any_size = [&] { return static_cast<int64_t>(random()) >> (2 + random() % 62); };
  for (int trial = 0; trial < 5000 && !HasFailure(); ++trial) {
    const kernels::OutputRange range{trial % 7 - 3, trial % 3 == 0 ? 0 : INT16_MIN, INT16_MAX};
    const int64_t count = 1 + trial % kWideSums;
    kernels::WideScaling blocks[kWideSums / kBlock] = {};
    std::vector<int64_t> sums(kWideSums);
    std::vector<int16_t> expected(kWideSums);
    for (int64_t c = 0; c < count; ++c) {
      const auto fraction = static_cast<int32_t>(c == 0 ? INT32_MAX : random() >> 33);
      const int32_t exponent = static_cast<int32_t>(random() % 46) - 31;
      const int64_t bias = any_size();
      sums[c] = any_size();
      blocks[c / kBlock].place(c % kBlock, bias, fraction, exponent);
      const int32_t scaled = tg_scale_sum(TG_ROUND_ONCE, sums[c] + bias, fraction, exponent);
      expected[c] = static_cast<int16_t>(
          tg_clamp(tg_wrapping_add(scaled, range.zero_point), range.low, range.high));
    }
    for (const kernels::KernelSet& set : kernels::available_kernels()) {
      std::vector<int16_t> out(kWideSums);
      set.value.scale_wide(blocks, range, sums.data(), out.data(), count);
      EXPECT_EQ(out, expected) << set.name;
    }
  }
}

TEST(Rounding, VectorKernelsQuantizeByTheRules) {
  std::vector<float> in = {NAN, INFINITY, -INFINITY, 3e9F, -3e9F, 1e-42F};
  for (int halves = -600; halves <= 600; ++halves) {
    const float value = static_cast<float>(halves) / 8;
    in.insert(in.end(), {value, std::nextafter(value, 1e3F), std::nextafter(value, -1e3F)});
  }
  std::vector<int8_t> away(in.size());
  std::vector<int8_t> even(in.size());
  for (const kernels::KernelSet& set : kernels::available_kernels()) {
    for (const auto& [scale, zero_point] : {std::pair{0.25F, -128}, {0.25F, 3}, {0.3F, 127}}) {
      set.value.quantize(in.data(), away.data(), std::ssize(in), scale, zero_point);
      set.value.quantize_to_even(in.data(), even.data(), std::ssize(in), scale, zero_point);
      for (size_t i = 0; i < in.size(); ++i) {
        ASSERT_EQ(away[i], tg_quantize(in[i], scale, zero_point, -128, 127)) << set.name;
        ASSERT_EQ(even[i], tg_quantize_to_even(in[i], scale, zero_point, -128, 127)) << set.name;
      }
    }
  }
}

TEST(Rounding, SumsOfAnyTwoBytesFollowTheRule) {
  std::mt19937 random(0);
  const auto below = [&](int32_t end) { return static_cast<int32_t>(random() % end); };
  std::vector<int8_t> a(1 << 16);
  std::vector<int8_t> b(a.size());
  std::vector<int8_t> expected(a.size());
  std::vector<int8_t> out(a.size());
  for (int trial = 0; trial < 60 * sweep_factor(); ++trial) {
    tg_binary op{};
    op.kind = trial % 2 == 0 ? TG_BINARY_ADD : TG_BINARY_SUBTRACT;
    op.headroom_bits = 20;
    op.low = -128;
    op.high = 127;
    for (int i = 0; i < 3; ++i) {
      op.zero_points[i] = below(256) - 128;
      // Powers of two make many ties.
      op.fractions[i] = (1 << 30) + (below(3) == 0 ? 0 : below(1 << 30));
      op.exponents[i] = i == 2 ? -15 - below(7) : -below(3);
    }
    for (size_t i = 0; i < a.size(); ++i) {
      a[i] = static_cast<int8_t>(i >> 8);
      b[i] = static_cast<int8_t>(i);
      expected[i] = static_cast<int8_t>(tg_binary_apply(&op, op.kind, a[i], b[i]));
    }
    for (const kernels::KernelSet& set : kernels::available_kernels()) {
      set.integer.binary(op, a.data(), b.data(), out.data(), std::ssize(out));
      ASSERT_TRUE(out == expected) << set.name << ", trial " << trial;
    }
  }
}

}  // namespace
}  // namespace tegula::testing
