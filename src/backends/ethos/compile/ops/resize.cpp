// Outputs that lie alike between their inputs are one depthwise convolution, whose weights are the
// exact fractions.
#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <numeric>

#include "backends/ethos/compile/lowering.h"

namespace tegula::ethos {
namespace {

constexpr int32_t kWholeWeight = 1024;
constexpr int32_t kLargestWeight = 255;

// Evenly spaced outputs along an axis, with evenly spaced inputs and the same weights.
struct Phase {
  std::vector<int32_t> weights;  // In their lowest terms. Their sum is a power of 2.
  int64_t input = 0, output = 0;
  int64_t count = 1;
  int64_t input_step = 1, output_step = 1;

  int64_t taps() const { return std::ssize(weights); }
  int32_t sum() const { return std::reduce(weights.begin(), weights.end()); }

  bool extend(int64_t next_input, int64_t next_output) {
    if (count == 1 && (taps() == 1 || (next_input > input && next_input <= input + 3))) {
      input_step = next_input - input;
      output_step = next_output - output;
    }
    const bool follows =
        next_input == input + count * input_step && next_output == output + count * output_step;
    count += follows ? 1 : 0;
    return follows;
  }
};

Result<std::vector<Phase>> phases_of(std::span<const Resize::Sample> samples, bool is_fixed) {
  std::vector<Phase> phases;
  std::map<std::vector<int32_t>, size_t> latest;
  for (int64_t i = 0; i < std::ssize(samples); ++i) {
    const Resize::Sample& sample = samples[i];
    const auto share = static_cast<int32_t>(sample.weight * (is_fixed ? 1 : kWholeWeight));
    Phase phase{{1}, share == kWholeWeight ? sample.second : sample.first, i};
    if (sample.first != sample.second && share != 0 && share != kWholeWeight) {
      if (sample.second != sample.first + 1 || share < 0 || share > kWholeWeight)
        return fail("it does not blend neighbours");
      const int32_t common = std::gcd(share, kWholeWeight);
      phase.weights = {(kWholeWeight - share) / common, share / common};
    }
    const auto known = latest.find(phase.weights);
    if (known != latest.end() && phases[known->second].extend(phase.input, i)) continue;
    latest[phase.weights] = phases.size();
    phases.push_back(std::move(phase));
  }
  return phases;
}

// Whole 64ths of a byte lose nothing in a float32, and one value alone rounds back to itself.
bool is_exact_in_floats(const Resize& op) {
  const auto all = [&](const auto& test) {
    return std::ranges::all_of(op.rows, test) && std::ranges::all_of(op.columns, test);
  };
  return all([](const Resize::Sample& at) { return std::fmod(64 * at.weight, 1.0F) == 0; }) ||
         all([](const Resize::Sample& at) { return at.first == at.second || at.weight == 0; });
}

// From that element on, every so many rows and columns.
View spaced(const View& whole, int64_t y, int64_t x, Volume size, int64_t y_step, int64_t x_step) {
  View view = whole.part({{y, y + size.y}, {x, x + size.x}, {0, size.c}});
  view.map.strides.y *= y_step;
  view.map.strides.x *= x_step;
  view.is_whole = false;
  return view.with_zero_point(0);
}

std::shared_ptr<const Filters> blending(const Phase& y, const Phase& x, int64_t channels,
                                        bool is_fixed) {
  auto weights = std::make_shared<Tensor>(Tensor{
      .type = DType::kInt8, .shape = {channels, y.taps(), x.taps(), 1}, .zero_point = INT8_MIN});
  std::vector<int8_t> values;
  for (int64_t c = 0; c < channels; ++c) {
    for (const int32_t a : y.weights) {
      for (const int32_t b : x.weights) values.push_back(static_cast<int8_t>(a * b + INT8_MIN));
    }
  }
  weights->data = Bytes(std::move(values));
  // Of two roundings, the first changes nothing, and the second takes ties away from zero.
  const int32_t bits = std::countr_zero(static_cast<uint32_t>(y.sum() * x.sum()));
  const Scale scale = is_fixed ? Scale{INT32_MAX, 31 + bits} : Scale{1 << 30, 30 + bits};
  return std::make_shared<const Filters>(
      Filters{.weights = weights.get(),
              .channels = std::vector<Filters::Channel>(channels, {0, scale}),
              .own_weights = weights});
}

Status add_phase(Site& site, int64_t image, const Phase& y, const Phase& x, bool is_fixed) {
  const Shape& from = site.input().shape;
  const Shape& to = site.output().shape;
  // With one tap, the addresses do the striding, which may be 0.
  const auto axis = [](const Phase& own) {
    return Axis{own.taps(), own.taps() > 1 ? own.input_step : 1};
  };
  const View input = spaced(site.in(0, volume_of(from)), image * from[1] + y.input, x.input,
                            {axis(y).span(y.count), axis(x).span(x.count), from[3]},
                            y.taps() > 1 ? 1 : y.input_step, x.taps() > 1 ? 1 : x.input_step);
  const View output = spaced(site.out(volume_of(to)), image * to[1] + y.output, x.output,
                             {y.count, x.count, to[3]}, y.output_step, x.output_step);
  if (y.taps() * x.taps() == 1) {
    site.rescale(input, output);
    return {};
  }
  if (site.input().type != DType::kInt8) return fail("the chip blends only 8 bits exactly");
  if (std::ranges::max(y.weights) * std::ranges::max(x.weights) > kLargestWeight)
    return fail("its fractions need more than the chip's 8 bits of weight");
  Task& task = site.add(Kind::kDepthwise, input, output);
  task.op.y = axis(y);
  task.op.x = axis(x);
  task.filters = blending(y, x, to[3], is_fixed);
  task.op.rounding = is_fixed ? Rounding::kTwice : Rounding::kNearest;
  return {};
}

}  // namespace

Status lower(const Resize& op, Site& site) {
  const bool is_fixed = op.arithmetic == Resize::Arithmetic::kFixed;
  if (!is_fixed && !is_exact_in_floats(op)) return fail("it rounds its fractions in floats");
  TG_ASSIGN(const std::vector<Phase> rows, phases_of(op.rows, is_fixed));
  TG_ASSIGN(const std::vector<Phase> columns, phases_of(op.columns, is_fixed));
  const int64_t images = site.output().shape[0];
  if (images * std::ssize(rows) * std::ssize(columns) > kMostTasks)
    return fail("it would take more than {} operations", kMostTasks);
  for (int64_t image = 0; image < images; ++image) {
    for (const Phase& y : rows) {
      for (const Phase& x : columns) TG_TRY(add_phase(site, image, y, x, is_fixed));
    }
  }
  return {};
}

}  // namespace tegula::ethos
