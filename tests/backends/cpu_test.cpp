// What the `cpu` backend does only for large layers or unusual values, which random graphs miss.
#include <cmath>

#include "kernels/kernels.h"
#include "support/graph_maker.h"
#include "support/tolerance.h"

namespace tegula::testing {
namespace {

using enum Backend;

void expect_as_reference(const Graph& graph, const Buffers& inputs) {
  const Buffers expected = run(compile_for(graph, {kReference}), inputs);
  const Package package = compile_for(graph, {kCpu});
  const auto test = [&] {
    const Buffers alone = run(package, inputs);
    EXPECT_TRUE(same_results(graph, alone, expected));
    for (const int threads : {2, 5}) {
      EXPECT_TRUE(same_bytes(run(package, inputs, threads), alone)) << threads << " threads";
    }
  };
  test();
  with_other_kernels(test);
}

Graph blocks(uint32_t seed, DType type) {
  std::mt19937 random(seed);
  const auto between = [&](int64_t low, int64_t high) {
    return low + static_cast<int64_t>(random() % (high - low + 1));
  };
  GraphMaker maker(seed, type);
  const int64_t narrow = 4 * between(4, 10);
  const int64_t wide = between(0, 1) == 0 ? 4 * between(8, 40) : between(16, 140);
  const Window same{centred(3), centred(3)};
  const Window halving{centred(3, 2), centred(3, 2)};
  TensorId x = maker.input({between(1, 2), between(9, 44), between(9, 44), between(1, 4)});
  const TensorId first = maker.convolution(x, halving, narrow);
  x = maker.convolution(first, {}, wide);
  x = maker.convolution(x, same, wide, wide);
  x = maker.add(maker.convolution(x, same, narrow, 1, {seed % 3 == 0 ? 7 : 0}), first);
  const TensorId middle = maker.convolution(x, same, wide);
  x = maker.convolution(middle, halving, wide, wide);
  x = maker.convolution(x, {}, between(200, 600));
  x = maker.pool(x, Pool::Kind::kMax, {{maker.shape(x)[1]}, {maker.shape(x)[2]}});
  x = maker.convolution(x, {}, between(100, 300));
  return std::move(maker).finish({middle, x});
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
      expect_as_reference(must(std::move(builder).finish({output})), {extremes(kPixels * kDepth)});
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
    const Graph graph = must(std::move(builder).finish({turned, largest}));
    expect_as_reference(graph, random_inputs(graph, 0));
  }
}

TEST(Cpu, CurvesAreNearTheirDefinitions) {
  using enum kernels::Curve;
  using Definition = double (*)(double);
  const std::pair<kernels::Curve, Definition> curves[] = {
      {kExp, [](double x) { return std::exp(x); }},
      {kTanh, [](double x) { return std::tanh(x); }},
      {kLogistic, [](double x) { return 1 / (1 + std::exp(-x)); }},
      {kErf, [](double x) { return std::erf(x); }},
      {kGelu, [](double x) { return x / 2 * std::erfc(-x / std::sqrt(2)); }},
      {kGeluByTanh, [](double x) {
         return x / 2 * (1 + std::tanh(std::sqrt(2 / M_PI) * (x + 0.044715 * x * x * x)));
       }}};
  std::vector<float> in = {0, NAN, 89, -110, 1e30F, -1e30F};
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

TEST(Cpu, AFaultBetweenSharedLayersEndsEveryWorker) {
  GraphBuilder builder;
  builder.begin_layer("pick", "GATHER");
  const Tensor real{.type = DType::kFloat32, .shape = {4, 50'000}};
  const TensorId values = must(builder.add_input(real));
  const TensorId index = must(builder.add_input({.type = DType::kInt32, .shape = {2}}));
  TensorId x = must(builder.add_node(Unary{Unary::Kind::kTanh}, {values}, real));
  x = must(builder.add_node(Gather{}, {x, index}, real));
  x = must(builder.add_node(Unary{Unary::Kind::kTanh}, {x}, real));
  const auto context =
      context_for(compile_for(must(std::move(builder).finish({x})), {kCpu}), {}, 3);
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
