// What the `cpu` backend does only for large layers or unusual values, which random graphs miss.
#include <cmath>

#include "backends/cpu/bands.h"
#include "kernels/kernels.h"
#include "support/as_reference.h"
#include "support/graph_maker.h"

namespace tegula::testing {
namespace {

Graph blocks(uint32_t seed, DType type) {
  std::mt19937 random(seed);
  GraphMaker maker(seed, type);
  const int64_t narrow = 4 * between(random, 4, 10);
  const int64_t wide =
      between(random, 0, 1) == 0 ? 4 * between(random, 8, 40) : between(random, 16, 140);
  const Window same{centred(3), centred(3)};
  const Window halving{centred(3, 2), centred(3, 2)};
  TensorId x = maker.input({between(random, 1, 2), between(random, 9, 44), between(random, 9, 44),
                            between(random, 1, 4)});
  const TensorId first = maker.convolution(x, halving, narrow);
  x = maker.convolution(first, {}, wide);
  x = maker.convolution(x, same, wide, wide);
  x = maker.add(maker.convolution(x, same, narrow, 1, {seed % 3 == 0 ? 7 : 0}), first);
  const TensorId middle = maker.convolution(x, same, wide);
  x = maker.convolution(middle, halving, wide, wide);
  x = maker.convolution(x, {}, between(random, 200, 600));
  x = maker.pool(x, Pool::Kind::kMax, {{maker.shape(x)[1]}, {maker.shape(x)[2]}});
  x = maker.convolution(x, {}, between(random, 100, 300));
  return std::move(maker).build({middle, x});
}

TEST(Cpu, ThreadsChangeNoBitOfLayersThatTheyShare) {
  for (const DType type : {DType::kInt8, DType::kInt16, DType::kFloat32}) {
    for (int seed = 0; seed < (type == DType::kInt16 ? 2 : 12) * sweep_factor(); ++seed) {
      SCOPED_TRACE(fmt::format("{} {}", name_of(type), seed));
      const Graph graph = blocks(seed, type);
      expect_as_reference(graph, random_inputs(graph, seed));
    }
  }
}

TEST(Cpu, SmallDepthwiseWindowsAreExactAtEveryEdge) {
  for (int seed = 0; seed < 180 * sweep_factor(); ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const int64_t size = seed % 2 == 0 ? 3 : 5;
    const int64_t stride = 1 + seed / 2 % 2;
    const auto axis = [&] {
      return WindowAxis{.size = size,
                        .stride = stride,
                        .before = between(random, 0, size - 1),
                        .after = between(random, 0, size - 1)};
    };
    const Window window{axis(), axis()};
    const auto length = [&](const WindowAxis& own) {
      return std::max<int64_t>(size - own.before - own.after, 1) + between(random, 0, 14);
    };
    const int64_t channels = between(random, 2, seed % 3 == 0 ? 17 : 140);
    const DType type = seed / 4 % 3 == 0 ? DType::kFloat32 : DType::kInt8;
    GraphMaker maker(seed, type);
    const TensorId x =
        maker.input({between(random, 1, 2), length(window.y), length(window.x), channels});
    const TensorId y =
        maker.convolution(x, window, channels, channels,
                          {.rounding = seed % 5 == 0 ? Rounding::kFloat32 : Rounding::kTwice});
    Graph graph = std::move(maker).build({y});
    // A multiplier above one takes the kernels' general scaling.
    if (seed % 5 == 1 && type == DType::kInt8)
      std::get<Convolution>(graph.nodes[0].op).multipliers[0] = {1 << 30, 2};
    expect_as_reference(graph, random_inputs(graph, seed));
  }
}

TEST(Cpu, BandsGiveWhatWholeLayersDo) {
  for (int seed = 0; seed < 9 * sweep_factor(); ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const DType type = std::array{DType::kInt8, DType::kFloat32, DType::kInt16}[seed % 3];
    const int64_t wide = between(random, 110, 130) / size_of(type);
    const auto window = [&](int64_t stride) {
      const WindowAxis axis = centred(3 + 2 * between(random, 0, 1), stride, between(random, 1, 2));
      return Window{axis, axis};
    };
    GraphMaker maker(seed, type);
    TensorId x =
        maker.input({between(random, 1, 2), between(random, 50, 70), between(random, 50, 60), 3});
    x = maker.convolution(x, seed % 2 == 0 ? Window{} : Window{centred(3), centred(3)}, wide);
    x = maker.convolution(x, window(between(random, 1, 2)), wide, wide);
    x = maker.convolution(x, {}, between(random, 3, 9));
    const Graph graph = std::move(maker).build({x});
    ASSERT_FALSE(cpu::banded_runs(views_of(compile_for(graph, {kCpu}).groups[0])[0]).empty());
    expect_as_reference(graph, random_inputs(graph, seed));
    const Profile profile = profile_of(compile_for(graph, {kCpu}));
    for (const ProfileRow& row : profile.rows) {
      EXPECT_GT(row.counters.milliseconds, 0) << row.name;
    }
  }
}

// Two such products pass 16 bits, where some instructions saturate.
TEST(Cpu, NeighbouringExtremesAreExact) {
  constexpr int64_t kDepth = 52;
  constexpr int64_t kChannels = 44;
  constexpr int64_t kPixels = 200;
  std::mt19937 random(0);
  const auto extremes = [&](int64_t count) {
    Buffer values(count);
    for (uint8_t& value : values) value = std::array{-128, 127, 127, -65, 64, 1, 0}[random() % 7];
    return values;
  };
  for (const int32_t zero_point : {-128, -65, 0, 127}) {
    for (const int32_t weight_zero_point : {0, -128, 127}) {
      GraphBuilder builder;
      builder.begin_layer("sum", "CONV_2D");
      const std::vector inputs = {
          must(builder.add_input({.shape = {1, 1, kPixels, kDepth}, .zero_point = zero_point})),
          must(builder.add_constant({.shape = {kChannels, 1, 1, kDepth},
                                     .zero_point = weight_zero_point,
                                     .data = Bytes(extremes(kChannels * kDepth))})),
          must(builder.add_constant({.type = DType::kInt32,
                                     .shape = {kChannels},
                                     .data = Bytes(std::vector<int32_t>(kChannels))}))};
      const TensorId output = must(
          builder.add_node(Convolution{.multipliers = {kChannels, {1 << 30, -12}}}, inputs, {}));
      expect_as_reference(must(std::move(builder).build({output})), {extremes(kPixels * kDepth)});
    }
  }
}

TEST(Cpu, MovesAndFindsValuesInLongLines) {
  for (const int64_t length : {8, 21, 67, 256, 257}) {
    GraphBuilder builder;
    builder.begin_layer("all", "ALL");
    const Shape shape = {3, 130, length};
    const TensorId x = must(builder.add_input({.shape = shape}));
    const TensorId turned = must(builder.add_node(must(transposition(shape, {0, 2, 1})), {x}, {}));
    const TensorId largest = must(builder.add_node(TopK{2}, {x}, {.type = DType::kInt32}));
    const Graph graph = must(std::move(builder).build({turned, largest}));
    expect_as_reference(graph, random_inputs(graph, 0));
  }
}

TEST(Cpu, ASumOfManyValuesMayPass32Bits) {
  constexpr int64_t kCount = 1 << 17;
  GraphBuilder builder;
  builder.begin_layer("mean", "MEAN");
  const Tensor words{.type = DType::kInt16, .shape = {kCount}};
  const Reduce mean{.axes = {0}, .multiplier = {1 << 30, -16}, .rounding = Rounding::kOnce};
  const TensorId y = must(builder.add_node(mean, {must(builder.add_input(words))}, words));
  const Package package = compile_for(must(std::move(builder).build({y})), {kCpu});
  EXPECT_TRUE(same_bytes(run(package, {Buffer(2 * kCount, 0x70)}), {{0x70, 0x70}}));
}

// Every window holds the one pixel, and trillions of taps on padding.
TEST(HostBackends, PaddingTakesAPoolNoTime) {
  constexpr int64_t kSize = 1 << 24;
  const WindowAxis axis{
      .size = kSize, .stride = kSize / 64, .before = kSize - 1, .after = kSize - 1};
  GraphBuilder builder;
  builder.begin_layer("pool", "MAX_POOL_2D");
  const TensorId x = must(builder.add_input({.shape = {1, 1, 1, 1}}));
  const TensorId y = must(builder.add_node(Pool{.window = {axis, axis}}, {x}, {}));
  const Graph graph = must(std::move(builder).build({y}));
  for (const Backend* backend : {kReference, kCpu, kMcu}) {
    EXPECT_TRUE(same_bytes(run(compile_for(graph, {backend}), {{42}}), {Buffer(64 * 64, 42)}));
  }
}

TEST(Cpu, AStripThatIsNearlyAllPaddingIsRefused) {
  const WindowAxis axis{.stride = 10'000, .before = 10'000, .after = 10'000};
  const Package package =
      compile_for(one_convolution({1, 1, 1, 1}, {axis, axis}, 1), {kCpu, kReference});
  EXPECT_THAT(reasons_of(package.groups[0])[0], HasSubstr("one strip of its padded input needs"));
}

TEST(Cpu, CurvesAreNearTheirDefinitions) {
  using enum kernels::Curve;
  using Definition = double (*)(double);
  const std::pair<kernels::Curve, Definition> curves[] = {
      {kExp, [](double x) { return std::exp(x); }},
      {kTanh, [](double x) { return std::tanh(x); }},
      {kLogistic, [](double x) { return 1 / (1 + std::exp(-x)); }},
      {kSwish, [](double x) { return x / (1 + std::exp(-x)); }},
      {kElu, [](double x) { return x < 0 ? std::expm1(x) : x; }},
      {kLog, [](double x) { return std::log(x); }},
      {kSin, [](double x) { return std::sin(x); }},
      {kCos, [](double x) { return std::cos(x); }},
      {kErf, [](double x) { return std::erf(x); }},
      {kGelu, [](double x) { return x / 2 * std::erfc(-x / std::sqrt(2)); }},
      {kGeluByTanh, [](double x) {
         return x / 2 * (1 + std::tanh(std::sqrt(2 / M_PI) * (x + 0.044715 * x * x * x)));
       }}};
  std::vector<float> in = {0, NAN, 89, -110, 1e30F, -1e30F, 1e-42F, 9999, -10'001};
  for (int i = 0; i < 2000; ++i) {
    in.push_back(static_cast<float>(std::pow(1.01, i - 1550)) * (i % 2 == 0 ? 1.0F : -1.0F));
  }
  std::vector<float> out(in.size());
  for (const kernels::KernelSet& set : kernels::available_kernels()) {
    for (const auto& [curve, definition] : curves) {
      set.real.curve(curve, in.data(), out.data(), std::ssize(in), -INFINITY, INFINITY);
      for (size_t i = 0; i < in.size(); ++i) {
        const auto expected = static_cast<float>(definition(in[i]));
        const float bound = 2e-6F * std::max(1.0F, std::min(std::abs(expected), 3e38F));
        ASSERT_THAT(out[i], ::testing::NanSensitiveFloatNear(expected, bound))
            << set.name << ", curve " << static_cast<int>(curve) << " at " << in[i];
      }
    }
  }
}

TEST(Cpu, AQuantizedModelThatEndsInFloatsKeepsTheirBits) {
  GraphBuilder builder;
  builder.begin_layer("tail", "DEQUANTIZE");
  const Tensor real{.type = DType::kFloat32};
  const TensorId x = must(builder.add_input({.shape = {8, 100}, .scale = 0.03F}));
  const TensorId y = must(builder.add_node(Convert{Convert::Kind::kDequantize}, {x}, real));
  const TensorId powers = must(builder.add_node(Unary{Unary::Kind::kExp}, {y}, real));
  const TensorId shares = must(builder.add_node(Softmax{}, {y}, real));
  const Graph graph = must(std::move(builder).build({powers, shares}));
  const Buffers inputs = random_inputs(graph, 0);
  EXPECT_TRUE(same_bytes(run(compile_for(graph, {kCpu}), inputs),
                         run(compile_for(graph, {kReference}), inputs)));
}

TEST(Cpu, AFaultBetweenSharedLayersEndsEveryWorker) {
  GraphBuilder builder;
  builder.begin_layer("pick", "GATHER");
  const Tensor real{.type = DType::kFloat32, .shape = {4, 50'000}};
  const TensorId values = must(builder.add_input(real));
  const TensorId index = must(builder.add_input({.type = DType::kInt32, .shape = {2}}));
  TensorId x = must(builder.add_node(Unary{Unary::Kind::kTanh}, {values}, real));
  x = must(builder.add_node(Gather{}, {x, index}, real));
  x = must(builder.add_node(Unary{Unary::Kind::kTanh}, {x}, real));
  const auto context = context_for(compile_for(must(std::move(builder).build({x})), {kCpu}), {}, 3);
  TensorPort& indices = *must(context->port(PortKind::kInput, 1));
  must(indices.write(Buffer{0, 0, 0, 0, 4, 0, 0, 0}));
  EXPECT_THAT(error_of(context->run()), HasSubstr("pick"));
  must(indices.write(Buffer{0, 0, 0, 0, 3, 0, 0, 0}));
  EXPECT_EQ(error_of(context->run()), "no error");
}

TEST(Cpu, AnInstructionSetThatIsMissingIsNamed) {
  Package package = compile_for(one_convolution({1, 4, 4, 4}, {}, 4), {kCpu});
  const ForcedKernels forced("mmx");
  EXPECT_THAT(error_of(Model::load(std::move(package))),
              AllOf(HasSubstr("TEGULA_ISA is 'mmx'"), HasSubstr("portable")));
}

}  // namespace
}  // namespace tegula::testing
