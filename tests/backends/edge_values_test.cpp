// The primitives on every backend, where their definitions or this processor's IEEE 754 arithmetic
// give the result. The goldens named edges_* hold them to TensorFlow Lite's.
#include <bit>
#include <random>

#include "base/elements.h"
#include "graph/builder.h"
#include "graph/quantization.h"
#include "support/backend_ways.h"
#include "support/graph_maker.h"
#include "support/tolerance.h"

namespace tegula::testing {
namespace {

using Floats = std::vector<float>;

constexpr float kInf = INFINITY;
constexpr float kNan = NAN;

template <typename T>
Buffer bytes_of_values(const std::vector<T>& values) {
  const auto* start = reinterpret_cast<const uint8_t*>(values.data());
  return {start, start + values.size() * sizeof(T)};
}

Tensor float_tensor(Shape shape) { return {.type = DType::kFloat32, .shape = std::move(shape)}; }

Graph graph_of(const Primitive& op, const std::vector<Tensor>& inputs, const Tensor& output) {
  GraphBuilder builder;
  builder.begin_layer("only", "OP");
  std::vector<TensorId> ids;
  ids.reserve(inputs.size());
  for (const Tensor& input : inputs) {
    ids.push_back(
        must(input.is_constant() ? builder.add_constant(input) : builder.add_input(input)));
  }
  const TensorId result = must(builder.add_node(op, ids, output));
  return must(std::move(builder).build({result}));
}

Graph scales_of_rows(const Tensor& rows) {
  GraphBuilder builder;
  builder.begin_layer("only", "OP");
  const std::vector<TensorId> results = must(builder.add_node_with_outputs(
      RowQuantize{}, {must(builder.add_input(rows))}, {{.type = DType::kInt16}, float_tensor({})}));
  return must(std::move(builder).build({results[1]}));
}

class Edges : public ::testing::TestWithParam<const Backend*> {
 protected:
  void SetUp() override {
    if (is_absent(GetParam())) GTEST_SKIP() << "there is no OpenCL device";
  }

  static void expect_floats(const Graph& graph, const Buffers& inputs, const Floats& expected,
                            double relative = 0) {
    for_each_way(graph, GetParam(), [&](const Package& package, int threads) {
      const Floats actual = floats_in(run(package, inputs, threads)[0]);
      ASSERT_EQ(actual.size(), expected.size());
      for (size_t i = 0; i < expected.size(); ++i) {
        ASSERT_TRUE(is_near(actual[i], expected[i], relative * std::abs(expected[i])))
            << fmt::format("element {} is {}, not {}", i, actual[i], expected[i]);
      }
    });
  }

  static void expect_each(const Primitive& op, const std::vector<Floats>& operands,
                          const Floats& expected) {
    Buffers inputs;
    for (const Floats& values : operands) inputs.push_back(bytes_of_values(values));
    const Tensor list = float_tensor({std::ssize(expected)});
    expect_floats(graph_of(op, std::vector(operands.size(), list), list), inputs, expected);
  }

  template <typename T>
  static void expect_integers(const Graph& graph, const Buffers& inputs,
                              const std::vector<T>& expected) {
    for_each_way(graph, GetParam(), [&](const Package& package, int threads) {
      EXPECT_TRUE(same_bytes(run(package, inputs, threads), {bytes_of_values(expected)}));
    });
  }
};

TEST_P(Edges, NanOnEitherSideIsTheMaximumAndTheMinimum) {
  const std::vector<Floats> pairs = {{kNan, 1, 2, -kInf}, {1, kNan, 3, kInf}};
  expect_each(Binary{Binary::Kind::kMaximum}, pairs, {kNan, kNan, 3, kInf});
  expect_each(Binary{Binary::Kind::kMinimum}, pairs, {kNan, kNan, 2, -kInf});
  expect_each(Unary{Unary::Kind::kSign}, {pairs[0]}, {kNan, 1, 1, -1});

  // It is its own transpose, so both axes give the same.
  const Buffers square = {
      bytes_of_values(Floats{kNan, 1, 2, 3, 1, 4, kNan, 5, 2, kNan, 6, 7, 3, 5, 7, 8})};
  for (const int64_t axis : {0, 1}) {
    for (const auto& [kind, last] :
         {std::pair{Reduce::Kind::kMax, 8.0F}, {Reduce::Kind::kMin, 3.0F}}) {
      expect_floats(
          graph_of(Reduce{.axes = {axis}, .kind = kind}, {float_tensor({4, 4})}, float_tensor({})),
          square, {kNan, kNan, kNan, last});
    }
  }
}

TEST_P(Edges, WhatAFunctionDoesNotUseCannotSpoilIt) {
  expect_each(Binary{Binary::Kind::kPrelu}, {{2, 2, -2, kInf}, {kNan, kInf, kInf, 0}},
              {2, 2, -kInf, kInf});
  expect_each(Unary{Unary::Kind::kHardSwish}, {{3e38F, -3e38F}}, {3e38F, 0});
}

// As in ONNX Runtime's TopK.
TEST_P(Edges, NanRanksAboveEveryNumber) {
  const Buffers row = {bytes_of_values(Floats{1, kNan, kInf, -kInf})};
  const auto ranking = [](TopK op) {
    return graph_of(op, {float_tensor({4})}, {.type = DType::kInt32});
  };
  expect_integers<int32_t>(ranking({.count = 1}), row, {1});
  expect_integers<int32_t>(ranking({.count = 4}), row, {1, 2, 0, 3});
  expect_integers<int32_t>(ranking({.count = 4, .takes_smallest = true}), row, {3, 0, 2, 1});
}

TEST_P(Edges, LongSumsDoNotDrift) {
  const bool is_slow = GetParam() == kOpenCl || GetParam() == kReference;
  const int64_t height = is_slow ? 100 : 1080;
  const int64_t width = is_slow ? 150 : 1920;
  const int64_t count = height * width;
  const Buffers grey = {bytes_of_values(Floats(2 * count, 200.3F))};
  const auto expect = [&](const Primitive& op, const Shape& shape, const Floats& expected) {
    expect_floats(graph_of(op, {float_tensor(shape)}, float_tensor({})), grey, expected, 2e-6);
  };
  const Floats means = {200.3F, 200.3F};
  expect(Reduce{.axes = {1, 2}, .kind = Reduce::Kind::kMean}, {1, height, width, 2}, means);
  expect(Reduce{.axes = {0, 2}, .kind = Reduce::Kind::kMean}, {height, 2, width}, means);
  expect(Reduce{.axes = {1}, .kind = Reduce::Kind::kSum}, {2, count},
         Floats(2, 200.3F * static_cast<float>(count)));
  expect(Pool{Pool::Kind::kAverage, {{height}, {width}}}, {1, height, width, 2}, means);
  const Tensor two_rows = float_tensor({1, 2, count});
  expect_floats(graph_of(MatMul{}, {two_rows, two_rows}, two_rows),
                {grey[0], bytes_of_values(Floats(2 * count, 1))},
                Floats(4, 200.3F * static_cast<float>(count)), 1e-5);

  Floats logits(count, -2);
  logits[0] = 0;
  const double total = 1 + std::exp(-2.0) * static_cast<double>(count - 1);
  Floats shares(count, static_cast<float>(std::exp(-2.0) / total));
  shares[0] = static_cast<float>(1 / total);
  expect_floats(graph_of(Softmax{}, {float_tensor({count})}, float_tensor({})),
                {bytes_of_values(logits)}, shares, 4e-6);
}

TEST_P(Edges, LongSumsHaveTheSameBitsEverywhereAndKeepInfinity) {
  const Tensor map = float_tensor({1, 65, 67, 5});
  for (const Primitive& op : {Primitive(Reduce{.axes = {1, 2}, .kind = Reduce::Kind::kMean}),
                              Primitive(Pool{Pool::Kind::kAverage, {{65}, {67}}})}) {
    const Graph graph = graph_of(op, {map}, float_tensor({}));
    Floats values = floats_in(random_inputs(graph, 0)[0]);
    values[500] = kInf;
    const Buffers inputs = {bytes_of_values(values)};
    const Floats expected = floats_in(run(compile_for(graph, {kReference}), inputs)[0]);
    EXPECT_EQ(expected[0], kInf);
    expect_floats(graph, inputs, expected);
  }
}

// Its best value comes twice, far apart, and a NaN lies between them.
TEST_P(Edges, LongSearchesKeepTheirOrder) {
  Floats values(1000, 1);
  values[301] = values[900] = 2;
  values[500] = kNan;
  const Buffers row = {bytes_of_values(values)};
  const std::vector inputs = {float_tensor({1000})};
  expect_integers<int32_t>(graph_of(TopK{.only_compares = true}, inputs, {.type = DType::kInt32}),
                           row, {301});
  expect_integers<int32_t>(graph_of(TopK{}, inputs, {.type = DType::kInt32}), row, {500});
  for (const bool skips_nan : {false, true}) {
    const Reduce largest{.axes = {0}, .kind = Reduce::Kind::kMax, .skips_nan = skips_nan};
    expect_floats(graph_of(largest, inputs, float_tensor({})), row, {skips_nan ? 2 : kNan});
  }
}

TEST_P(Edges, LongProductsReachEveryRowAndColumn) {
  if (GetParam() == kOpenCl) GTEST_SKIP() << "Oclgrind would take minutes";
  constexpr int64_t kDepth = 4200;
  const Graph graph = graph_of(
      MatMul{}, {float_tensor({2, 50, kDepth}), float_tensor({2, 19, kDepth})}, float_tensor({}));
  // Row i of each side holds i, so every sum is a whole number that a float holds.
  const auto numbered = [](int64_t rows) {
    Floats values;
    for (int64_t row = 0; row < rows; ++row)
      values.insert(values.end(), kDepth, static_cast<float>(row));
    return bytes_of_values(values);
  };
  Floats expected;
  for (int64_t row = 0; row < 100; ++row) {
    const int64_t first = row / 50 * 19;
    for (int64_t i = 0; i < 19; ++i)
      expected.push_back(static_cast<float>(kDepth * row * (first + i)));
  }
  expect_floats(graph, {numbered(100), numbered(38)}, expected);
}

TEST_P(Edges, AnIntegerMeanPast32BitsDoesNotWrap) {
  constexpr int64_t kCount = 70'000;
  const Tensor row{.type = DType::kInt16, .shape = {1, 1, kCount, 1}};
  const Buffers inputs = {bytes_of_values(std::vector<int16_t>(kCount, 32'000))};
  expect_integers<int16_t>(graph_of(Reduce{{2}, to_multiplier(1.0 / kCount)}, {row}, row), inputs,
                           {32'000});
  if (GetParam() == kMcu) return;  // It refuses such a window.
  expect_integers<int16_t>(graph_of(Pool{Pool::Kind::kAverage, {{}, {kCount}}}, {row}, row), inputs,
                           {32'000});
}

// The layer is one that `cpu` gives to Winograd's transform.
TEST_P(Edges, AConvolutionNeitherOverflowsNorTurnsInfinityIntoNan) {
  constexpr int64_t kSide = 8;
  constexpr int64_t kDepth = 16;
  Tensor weights = float_tensor({kDepth, 3, 3, kDepth});
  weights.data = Bytes(Floats(weights.elements(), 0.25F));
  Tensor bias = float_tensor({kDepth});
  bias.data = Bytes(Floats(kDepth));
  Floats image(kSide * kSide * kDepth);
  const auto at = [](int64_t y, int64_t x) { return (y * kSide + x) * kDepth; };
  image[at(1, 1)] = kInf;
  image[at(5, 4)] = image[at(5, 5)] = 0x1.8p127F;
  for (const float highest : {kInf, 6.0F}) {
    Floats expected;
    for (int64_t y = 0; y < kSide; ++y) {
      for (int64_t x = 0; x < kSide; ++x) {
        float sum = 0;
        for (int64_t tap = 0; tap < 9; ++tap) {
          const int64_t row = y + tap / 3 - 1;
          const int64_t column = x + tap % 3 - 1;
          if (std::min(row, column) >= 0 && std::max(row, column) < kSide)
            sum += 0.25F * image[at(row, column)];
        }
        expected.insert(expected.end(), kDepth, std::min(sum, highest));
      }
    }
    const Convolution op{.window = {centred(3), centred(3)}, .clamp = {.high = highest}};
    expect_floats(
        graph_of(op, {float_tensor({1, kSide, kSide, kDepth}), weights, bias}, float_tensor({})),
        {bytes_of_values(image)}, expected, 1e-6);
  }
}

TEST_P(Edges, LimitsPastAnIntegerTypeAreItsOwn) {
  const Tensor three{.type = DType::kInt32, .shape = {3}};
  const std::vector<int32_t> values = {INT32_MIN, (1 << 24) + 1, INT32_MAX};
  expect_integers(graph_of(Binary{.clamp = {-3e9F, 0x1p31F}}, {three, three}, three),
                  {bytes_of_values(values), Buffer(12)}, values);
  const Buffers reals = {bytes_of_values(Floats{-kInf, 0x1.8p62F, kInf})};
  expect_integers<int32_t>(graph_of(Convert{}, {float_tensor({3})}, three), reals,
                           {INT32_MIN, INT32_MAX, INT32_MAX});
  expect_integers<int64_t>(graph_of(Convert{}, {float_tensor({3})}, {.type = DType::kInt64}), reals,
                           {INT64_MIN, int64_t{3} << 61, INT64_MAX});
}

TEST_P(Edges, DividingAnIntegerByZeroFailsTheRun) {
  using enum Binary::Kind;
  const Tensor two{.type = DType::kInt32, .shape = {2}};
  for (const Binary::Kind kind : {kDivide, kFloorDivide, kFloorModulo}) {
    for_each_way(graph_of(Binary{kind}, {two, two}, two), GetParam(),
                 [](const Package& package, int threads) {
                   const auto context =
                       context_for(package, {Buffer(8, 1), {1, 0, 0, 0, 0, 0, 0, 0}}, threads);
                   EXPECT_THAT(error_of(context->run()),
                               HasSubstr("layer 'only' (OP): it divides an integer by 0"));
                 });
  }
}

TEST_P(Edges, ARowThatCannotBeQuantizedHasNoScale) {
  expect_floats(scales_of_rows(float_tensor({3, 2})),
                {bytes_of_values(Floats{1, kNan, -kInf, 1, 1, 254})}, {kNan, kNan, 2});
}

TEST_P(Edges, NarrowFloatsRoundToTheNearestAndTiesToEven) {
  for (const bool is_half : {true, false}) {
    const auto value_of = [&](uint32_t bits) {
      return is_half ? from_half(bits) : std::bit_cast<float>(bits << 16);
    };
    Floats values = {kNan, -kInf, std::numeric_limits<float>::max(), is_half ? 65520 : kInf};
    Floats expected = {kNan, -kInf, kInf, kInf};
    for (uint32_t bits = 0; bits < (is_half ? 0x7BFF : 0x7F7F); bits += 1 + bits / 32) {
      const float low = value_of(bits);
      const float high = value_of(bits + 1);
      const float middle = low + (high - low) / 2;
      values.insert(values.end(),
                    {std::nextafter(middle, low), middle, -std::nextafter(middle, high)});
      expected.insert(expected.end(), {low, bits % 2 == 0 ? low : high, -high});
    }
    expect_each(Unary{is_half ? Unary::Kind::kRoundToFloat16 : Unary::Kind::kRoundToBfloat16},
                {values}, expected);
  }
}

// under_oclgrind.sh also runs this alone, and fails if the device's own division or root is used.
TEST_P(Edges, QuotientsAndRootsAreExact) {
  using enum Binary::Kind;
  std::mt19937 random(0);
  const Floats special = {0, -0.0F, 1, -3, 1e-45F, -1e-40F, 3e38F, kInf, -kInf, kNan};
  Floats a;
  Floats b;
  for (const float x : special) {
    a.insert(a.end(), special.size(), x);
    b.insert(b.end(), special.begin(), special.end());
  }
  for (int i = 0; i < 600 * sweep_factor(); ++i) {
    // Any bits, and then quotients at or next to whole numbers of every size.
    const float divisor = static_cast<float>(random() % 2000) / 1000 - 0.9995F;
    const auto whole = static_cast<float>(random() >> i % 32) * (i % 5 == 0 ? 0x1p24F : 1);
    a.insert(a.end(), {std::bit_cast<float>(static_cast<uint32_t>(random())), whole * divisor,
                       -whole * divisor});
    b.insert(b.end(), {std::bit_cast<float>(static_cast<uint32_t>(random())), divisor, divisor});
  }
  const auto each = [&](auto function) {
    Floats results(a.size());
    std::ranges::transform(a, b, results.begin(), function);
    return results;
  };
  expect_each(Binary{kDivide}, {a, b}, each(std::divides()));
  expect_each(Binary{kFloorDivide}, {a, b},
              each([](double x, double y) { return static_cast<float>(std::floor(x / y)); }));
  expect_each(Binary{kFloorModulo}, {a, b}, each([](float x, float y) {
                const float rest = std::fmod(x, y);
                return rest != 0 && (rest < 0) != (y < 0) ? rest + y : rest;
              }));
  expect_each(Unary{Unary::Kind::kSqrt}, {a},
              each([](float x, float /*y*/) { return std::sqrt(x); }));
  expect_each(Unary{Unary::Kind::kRsqrt}, {a},
              each([](float x, float /*y*/) { return 1 / std::sqrt(x); }));

  constexpr float kScale = 0.3F;
  Floats halves;
  std::vector<int8_t> steps;
  Floats thirds;
  for (int i = -120; i < 120; ++i) {
    halves.push_back((static_cast<float>(i) + 0.5F) * kScale);
    steps.push_back(static_cast<int8_t>(std::round(halves.back() / kScale)));
    if (halves.size() % 3 == 0)
      thirds.push_back((halves.end()[-3] + halves.end()[-2] + halves.back()) / 3);
  }
  const Buffers inputs = {bytes_of_values(halves)};
  const Tensor rows = float_tensor({1, 80, 3, 1});
  expect_integers(graph_of(Convert{Convert::Kind::kQuantize}, {rows}, {.scale = kScale}), inputs,
                  steps);
  expect_floats(graph_of(Pool{Pool::Kind::kAverage, {{}, {3}}}, {rows}, rows), inputs, thirds);
  expect_floats(graph_of(Reduce{.axes = {2}, .kind = Reduce::Kind::kMean}, {rows}, rows), inputs,
                thirds);
  for (float& value : halves) value = std::abs(value) / 127;
  expect_floats(scales_of_rows(rows), inputs, halves);
}

INSTANTIATE_TEST_SUITE_P(Conformance, Edges, ::testing::Values(kReference, kCpu, kOpenCl, kMcu),
                         [](const auto& each) { return std::string(each.param->name()); });

}  // namespace
}  // namespace tegula::testing
