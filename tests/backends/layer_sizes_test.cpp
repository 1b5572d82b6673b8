#include <numeric>

#include "graph/quantization.h"
#include "support/graph_maker.h"
#include "support/harness.h"
#include "target/devices.h"

namespace tegula::testing {
namespace {

// With `npu` alone, so that a fallback fails the test.
void expect_npu_matches_cpu(const Graph& graph, std::string_view target = "npu1") {
  const Buffers inputs = random_inputs(graph, 1);
  EXPECT_TRUE(same_bytes(run(compile_for(graph, {kNpu}, target), inputs),
                         run(compile_for(graph, {kCpu}), inputs)));
}

TEST(LayerSizes, A3x3ConvolutionRunsOnTheNpuAtEverySizeUpTo130) {
  for (int64_t size = 1; size <= 130; ++size) {
    SCOPED_TRACE(size);
    expect_npu_matches_cpu(
        one_convolution({1, size, size, 1 + size % 19}, {centred(3), centred(3)}, 1 + size % 37));
  }
}

TEST(LayerSizes, EveryDeviceWithMemoryTilesRunsALargeLayer) {
  const Graph graph = one_convolution({1, 90, 70, 35}, {centred(3), centred(3)}, 70);
  for (const Target& target : built_in_targets()) {
    SCOPED_TRACE(target.name);
    if (target.memory_tile_rows > 0) expect_npu_matches_cpu(graph, target.name);
  }
}

TEST(LayerSizes, ExtremeConvolutionsRunOnTheNpu) {
  const Window three = {centred(3), centred(3)};
  const struct {
    std::string_view name;
    Shape input;
    Window window;
    int64_t channels;
    int64_t groups = 1;
  } cases[] = {
      {"full HD", {1, 1080, 1920, 3}, three, 8},
      {"stride 50", {1, 203, 517, 5}, {centred(3, 50), centred(3, 50)}, 9},
      {"kernel wider than the map", {1, 2, 3, 257}, {centred(7), centred(9)}, 257},
      {"batch 3", {3, 17, 13, 257}, three, 1},
      {"batch 200", {200, 5, 5, 8}, three, 8},
      {"weights past all on-chip memory", {1, 7, 7, 1024}, three, 512},
      {"a pixel past a memory tile", {1, 1, 1, 700'001}, {}, 3},
      {"many output channels", {1, 1, 3, 16}, {}, 30'001},
      {"wide pixels", {2, 3, 3, 9'001}, three, 9'001, 9'001},
      {"a kernel past a core", {1, 150, 160, 2}, {{140, 4}, {150, 3}}, 10},
      {"a kernel row past a core", {1, 2, 9'000, 4}, {{2}, {8'990}}, 3},
      {"long audio", {1, 1, 100'000, 1}, {{}, centred(401, 160)}, 40},
      {"large dilation", {1, 65, 65, 24}, {centred(3, 1, 36), centred(3, 1, 36)}, 24, 24},
      {"depth multiplier", {1, 9, 9, 257}, three, 771, 257},
      {"two large groups", {1, 6, 6, 96}, {centred(5), centred(5)}, 64, 2},
      {"groups past a core", {1, 3, 3, 3 * 2'001}, three, 15, 3},
  };
  for (const auto& [name, input, window, channels, groups] : cases) {
    SCOPED_TRACE(name);
    expect_npu_matches_cpu(one_convolution(input, window, channels, groups));
  }
}

constexpr const char* kSmallCores =
    R"({"columns": 2, "core_rows": 3, "local_memory_bytes": 16384, "memory_tile_bytes": 16384})";

void expect_exact_on_large_and_small_cores(const Graph& graph) {
  const Buffers inputs = random_inputs(graph, 1);
  const Buffers expected = run(compile_for(graph, {kReference}), inputs);
  EXPECT_TRUE(same_bytes(run(compile_for(graph, {kCpu}), inputs), expected));
  for (const char* target : {"npu1", kSmallCores}) {
    EXPECT_TRUE(same_bytes(run(compile_for(graph, {kNpu}, target), inputs), expected)) << target;
  }
}

TEST(LayerSizes, Int16ConvolutionsRunOnTheNpuAndCountTheirMacs) {
  const Window three = {centred(3), centred(3)};
  GraphMaker maker(0, DType::kInt16);
  const Arithmetic once = {0, Rounding::kOnce};
  const TensorId x = maker.input({2, 19, 23, 21});
  const std::vector<TensorId> outputs = {
      maker.convolution(x, three, 37, 1, once), maker.convolution(x, three, 21, 21),
      maker.convolution(x, three, 63, 21, once), maker.convolution(x, {}, 15, 3),
      maker.convolution(maker.input({1, 1, 1, 300'001}), {}, 9, 1, {-128, Rounding::kOnce})};
  const Graph graph = std::move(maker).build(outputs);
  expect_exact_on_large_and_small_cores(graph);
  const std::vector<uint64_t> macs = macs_by_layer(graph);
  EXPECT_EQ(profile_of(compile_for(graph, {kNpu})).total[counter::kMacs],
            std::reduce(macs.begin(), macs.end()));
}

TEST(LayerSizes, MatrixProductsOfComputedValuesRunOnTheNpu) {
  for (const auto& [batch, m, n, k] : std::vector<std::array<int64_t, 4>>{
           {1, 1, 1, 1}, {3, 50, 50, 64}, {40, 3, 5, 7}, {1, 70, 301, 130}, {2, 5, 9, 5'001}}) {
    SCOPED_TRACE(to_string({batch, m, n, k}));
    GraphMaker maker(k);
    const TensorId left = maker.input({batch, m, k});
    const TensorId y = maker.matmul(left, maker.input({batch, n, k}));
    const Graph graph = std::move(maker).build({y});
    expect_exact_on_large_and_small_cores(graph);
    EXPECT_EQ(profile_of(compile_for(graph, {kNpu})).total[counter::kMacs], batch * m * n * k);
  }
}

TEST(LayerSizes, LargeCopiesRunOnTheNpu) {
  const Shape image = {1, 100, 90, 5};
  const Shape blocks = {2, 20, 21, 2, 3, 12};
  const Shape deep = {3, 4, 3, 5, 2, 3, 4, 7};
  StridedCopy reversal = whole_copy({30'001});
  reversal.boxes[0].source_start = {30'000};
  reversal.boxes[0].source_step = {-1};
  const struct {
    std::string_view name;
    Shape input;
    StridedCopy copy;
  } cases[] = {
      {"channels first", image, must(transposition(image, {0, 3, 1, 2}))},
      {"depth to space", blocks, must(transposition(blocks, {0, 1, 3, 2, 4, 5}))},
      {"eight axes", deep, must(transposition(deep, {7, 6, 5, 4, 3, 2, 1, 0}))},
      {"rows past a memory tile", {3, 70'001}, must(transposition({3, 70'001}, {1, 0}))},
      {"joined by height", image, must(concatenation({image, image}, 1))},
      {"forty inputs", {9, 11, 3}, must(concatenation(std::vector<Shape>(40, {9, 11, 3}), 2))},
      {"a wide border", image, padding(image, {0, 40, 3, 1}, {1, 2, 50, 0}, 0x1234)},
      {"repeated", {40, 1, 50, 1, 3}, broadcasting({40, 1, 50, 1, 3}, {40, 4, 50, 4, 3})},
      {"reversed", {30'001}, reversal}};
  for (const auto& [name, input, copy] : cases) {
    for (const DType type : {DType::kInt8, DType::kInt16}) {
      SCOPED_TRACE(fmt::format("{} in {}", name, name_of(type)));
      GraphMaker maker(0, type);
      std::vector<TensorId> inputs(copy.boxes.size());
      for (size_t i = 0; i < inputs.size(); ++i)
        inputs[i] = i < 3 ? maker.input(input) : inputs[i % 3];
      const TensorId y = maker.move(copy, inputs);
      expect_exact_on_large_and_small_cores(std::move(maker).build({y}));
    }
  }
}

TEST(LayerSizes, ASoftmaxPastARingRunsOnTheNpu) {
  for (const Shape& shape : {Shape{5, 7'001}, Shape{2, 150'003}}) {
    GraphMaker maker(0);
    const TensorId y = maker.softmax(maker.input(shape));
    const Graph graph = std::move(maker).build({y});
    // Among so many random values every probability would round to 0, so a few stand out.
    Buffers inputs = random_inputs(graph, 0);
    for (size_t i = 0; i < inputs[0].size(); ++i) {
      inputs[0][i] = i % (shape[1] / 7) == 5 ? 127 - inputs[0][i] % 32 : 128 + inputs[0][i] % 64;
    }
    const Buffers expected = run(compile_for(graph, {kReference}), inputs);
    ASSERT_LT(std::ranges::count(expected[0], 128), std::ssize(expected[0]));
    for (const char* target : {"npu1", kSmallCores}) {
      EXPECT_TRUE(same_bytes(run(compile_for(graph, {kNpu}, target), inputs), expected));
    }
  }
}

TEST(LayerSizes, EveryBroadcastRunsOnTheNpu) {
  const std::pair<Shape, Shape> cases[] = {{{2, 30, 31, 19}, {1}},
                                           {{2, 30, 31, 19}, {19}},
                                           {{2, 30, 31, 19}, {31, 1}},
                                           {{2, 30, 31, 19}, {2, 1, 1, 19}},
                                           {{200, 1}, {1, 301}},
                                           {{3, 20'001}, {20'001}},
                                           {{}, {}}};
  for (const auto& [first, second] : cases) {
    SCOPED_TRACE(to_string(second));
    GraphMaker maker(0);
    const TensorId a = maker.input(first);
    const TensorId b = maker.lookup(maker.input(second));
    const std::vector<TensorId> outputs = {
        maker.binary(Binary::Kind::kSubtract, b, a), maker.binary(Binary::Kind::kLess, a, b),
        maker.binary(Binary::Kind::kMultiply, a, maker.constant(second))};
    expect_exact_on_large_and_small_cores(std::move(maker).build(outputs));
  }
}

TEST(LayerSizes, ExtremeReductionsRunOnTheNpu) {
  GraphMaker maker(0);
  const TensorId x = maker.input({2, 230, 310, 11});
  const std::vector<TensorId> outputs = {
      maker.mean(x, {1, 2}),
      maker.mean(x, {3}),
      maker.mean(x, {0}),
      maker.mean(x, {0, 2}),
      maker.reduce(Reduce::Kind::kMin, x, {1}),
      maker.pool(x, Pool::Kind::kMax, {{230}, {310}}),
      maker.pool(x, Pool::Kind::kAverage, {centred(101, 2), centred(5, 40)})};
  expect_npu_matches_cpu(std::move(maker).build(outputs));
}

TEST(LayerSizes, ValuesPastTheMemoryTilesWaitInDram) {
  GraphMaker maker(0);
  const TensorId early = maker.convolution(maker.input({1, 300, 300, 5}), {}, 21);
  const TensorId late = maker.convolution(maker.lookup(early), {centred(3), centred(3)}, 21, 21);
  const TensorId sum = maker.add(early, late);
  const Graph graph = std::move(maker).build({sum});
  EXPECT_GT(first_program(compile_for(graph, {kNpu})).scratch_bytes, 300 * 300 * 21);
  expect_npu_matches_cpu(graph);
}

// Sums of byte pairs saturate 16 bits in the usual fast kernels. The expected value is worked out
// here from the definition.
TEST(LayerSizes, ExtremeValuesDoNotSaturate) {
  constexpr int64_t kDepth = int64_t{3} * 3 * 257;
  for (const int value : {127, -128}) {
    GraphBuilder builder;
    const TensorId x =
        must(builder.add_input({.shape = {3, 5, 5, 257}, .scale = 1, .zero_point = -1 - value}));
    std::vector<int8_t> weights(2 * kDepth, 127);
    std::fill_n(weights.begin(), kDepth, -127);
    const TensorId w =
        must(builder.add_constant({.shape = {2, 3, 3, 257}, .data = Bytes(weights)}));
    const TensorId b = must(builder.add_constant(
        {.type = DType::kInt32, .shape = {2}, .data = Bytes(std::vector<int32_t>(2))}));
    builder.begin_layer("extreme", "CONV_2D");
    const Convolution op{{{3}, {3}}, 1, std::vector<Multiplier>(2, to_multiplier(0x1p-20))};
    const TensorId y = must(builder.add_node(op, {x, w, b}, {.scale = 1}));
    const Graph graph = must(std::move(builder).build({y}));

    // 2313 * 255 * 127 / 2^20 is 71.44.
    const int sign = value > 0 ? 1 : -1;
    Buffer expected;
    for (int pixel = 0; pixel < 3 * 3 * 3; ++pixel) {
      expected.insert(expected.end(),
                      {static_cast<uint8_t>(-71 * sign), static_cast<uint8_t>(71 * sign)});
    }
    expect_on_every_backend(graph, {Buffer(graph.tensors[x].bytes(), value)}, {expected});
  }
}

}  // namespace
}  // namespace tegula::testing
