#include "graph/quantization.h"
#include "support/graph_maker.h"
#include "support/harness.h"
#include "target/devices.h"

namespace tegula::testing {
namespace {

// With `npu` alone, so that a fallback fails the test.
void expect_npu_matches_cpu(const Graph& graph, std::string_view target = "npu1") {
  const Buffers inputs = random_inputs(graph, 1);
  EXPECT_TRUE(same_bytes(run(compile_for(graph, {Backend::kNpu}, target), inputs),
                         run(compile_for(graph, {Backend::kCpu}), inputs)));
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
  };
  for (const auto& [name, input, window, channels, groups] : cases) {
    SCOPED_TRACE(name);
    expect_npu_matches_cpu(one_convolution(input, window, channels, groups));
  }
}

TEST(LayerSizes, ExtremeReductionsRunOnTheNpu) {
  GraphMaker maker(0);
  const TensorId x = maker.input({2, 230, 310, 11});
  const std::vector<TensorId> outputs = {
      maker.mean(x, {1, 2}), maker.mean(x, {3}), maker.mean(x, {0}),
      maker.pool(x, Pool::Kind::kMax, {{230}, {310}}),
      maker.pool(x, Pool::Kind::kAverage, {centred(101, 2), centred(5, 40)})};
  expect_npu_matches_cpu(std::move(maker).finish(outputs));
}

TEST(LayerSizes, ValuesPastTheMemoryTilesWaitInDram) {
  GraphMaker maker(0);
  const TensorId early = maker.convolution(maker.input({1, 300, 300, 5}), {}, 21);
  const TensorId late = maker.convolution(maker.lookup(early), {centred(3), centred(3)}, 21, 21);
  const TensorId sum = maker.add(early, late);
  const Graph graph = std::move(maker).finish({sum});
  EXPECT_GT(compile_for(graph, {Backend::kNpu}).groups[0].partitions[0].program.scratch_bytes,
            300 * 300 * 21);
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
    const Graph graph = must(std::move(builder).finish({y}));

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
