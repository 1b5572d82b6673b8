#include "compiler/passes.h"

#include "graph/quantization.h"
#include "graph/validate.h"
#include "support/graph_maker.h"
#include "support/harness.h"

namespace tegula::testing {
namespace {

// Beside the graph with no pass run over it.
void expect_the_same_results(const Package& package, const Graph& graph) {
  Package plain = compile_for(graph, {kReference});
  plain.groups[0].graph = graph;
  plain.groups[0].partitions[0].nodes.end = std::ssize(graph.nodes);
  const Buffers inputs = random_inputs(graph, 0);
  EXPECT_TRUE(same_bytes(run(package, inputs), run(plain, inputs)));
}

TensorId reordered(GraphMaker& maker, TensorId x, const Shape& order) {
  return maker.move(must(transposition(maker.shape(x), order)), {x});
}

TEST(Passes, OnlyTranspositionsThatUndoEachOtherCancel) {
  StridedCopy reversing = must(transposition({1, 4, 4, 4}, {0, 2, 3, 1}));
  reversing.boxes[0].source_start[1] = 3;
  reversing.boxes[0].source_step[1] = -1;
  const std::pair<StridedCopy, bool> cases[] = {
      {must(transposition({1, 4, 4, 4}, {0, 2, 3, 1})), true},
      {must(transposition({1, 4, 4, 4}, {0, 3, 1, 2})), false},
      {must(transposition({1, 4, 2, 4}, {0, 2, 3, 1})), false},
      {reversing, false}};
  for (const auto& [second, cancels] : cases) {
    GraphMaker maker(0);
    const TensorId x = reordered(maker, maker.input({1, 4, 4, 4}), {0, 3, 1, 2});
    const TensorId y = maker.lookup(maker.move(second, {x}));
    const Graph graph = std::move(maker).build({y});
    const Package package = compile_for(graph, {kCpu});
    EXPECT_EQ(layers_with_nodes(package.groups[0].graph), (std::vector{!cancels, !cancels, true}));
    expect_the_same_results(package, graph);
  }
}

TEST(Passes, AnyTensorOfAChainOfTranspositionsMayBeAnOutput) {
  constexpr int kLength = 4;
  for (int chosen = 1; chosen < 1 << kLength; ++chosen) {
    GraphMaker maker(0);
    TensorId x = maker.input({1, 3, 4, 5});
    std::vector<TensorId> outputs;
    for (int i = 0; i < kLength; ++i) {
      x = reordered(maker, x, i % 2 == 0 ? Shape{0, 3, 1, 2} : Shape{0, 2, 3, 1});
      if ((chosen >> i & 1) != 0) outputs.push_back(x);
    }
    const Graph graph = std::move(maker).build(outputs);
    for (const Backend* backend : {kCpu, kNpu, kMcu}) {
      const Package package = compile_for(graph, {backend});
      must(validate(package.groups[0].graph));
      expect_the_same_results(package, graph);
    }
  }
}

TEST(Passes, PaddingIsFusedOnlyWhereThatChangesNothing) {
  for (const bool is_output : {false, true}) {
    GraphMaker maker(0);
    const TensorId x = maker.input({1, 5, 5, 3});
    Graph probe = GraphMaker(maker).build({x});
    const auto zero_point = static_cast<uint8_t>(probe.tensors[x].zero_point);
    const TensorId padded =
        maker.move(padding({1, 5, 5, 3}, {0, 1, 2, 0}, {0, 3, 0, 0}, zero_point), {x});
    const TensorId y = maker.convolution(padded, {{3}, {3}}, 4);
    const Graph graph = std::move(maker).build({y, is_output ? padded : x});

    const Package package = compile_for(graph, {kCpu});
    EXPECT_EQ(package.groups[0].graph.layers[0].fused_into.has_value(), !is_output);
    expect_the_same_results(package, graph);
  }
}

TEST(Passes, EveryPaddingOfAChainIsFused) {
  constexpr int64_t kCount = 3000;
  GraphMaker maker(0, DType::kFloat32);
  TensorId x = maker.input({1, 1, 1, 1});
  for (int64_t i = 0; i < kCount; ++i)
    x = maker.move(padding(maker.shape(x), {0, 1, 0, 0}, {0, 0, 0, 0}, 0), {x});
  x = maker.convolution(x, {}, 1);
  Graph graph = std::move(maker).build({x});
  fuse_padding(graph);
  ASSERT_EQ(graph.nodes.size(), 1);
  EXPECT_EQ(std::get<Convolution>(graph.nodes[0].op).window.y.before, kCount);
  EXPECT_EQ(graph.layers[0].fused_into, kCount);
}

TEST(Passes, AGateAndItsProductBecomeOneTableUnlessTheGateIsWanted) {
  for (int seed = 0; seed < 8; ++seed) {
    GraphMaker maker(seed);
    const TensorId x = maker.input({1, 8, 8, 32});
    const TensorId gate = maker.lookup(x);
    const auto kind = seed % 4 < 2 ? Binary::Kind::kMultiply : Binary::Kind::kSubtract;
    const TensorId y = seed % 2 == 0 ? maker.binary(kind, x, gate) : maker.binary(kind, gate, x);
    const bool is_wanted = seed >= 6;
    const Graph graph = std::move(maker).build({y, is_wanted ? gate : x});
    Graph fused = graph;
    fuse_gates(fused);
    const Package package = compile_for(fused, {kCpu});
    EXPECT_EQ(layers_with_nodes(package.groups[0].graph), (std::vector{is_wanted, true}));
    expect_the_same_results(package, graph);
  }
}

// A quantizer gives a channel whose weights are nearly 0 a tiny scale, and so a huge bias.
TEST(Passes, HugeBiasesShrinkAndNoOutputChanges) {
  constexpr int64_t kChannels = 200;
  std::vector<int32_t> biases;
  Convolution op{.rounding = Rounding::kFloat32};
  for (int64_t c = 0; c < kChannels; ++c) {
    biases.push_back(static_cast<int32_t>((c % 2 == 0 ? 1 : -1) * (2'147'000'000 - 999 * c)));
    // Half of the channels lie on a tie, so that their sums decide the output.
    const double steps = static_cast<double>(c % 100) + (c % 4 < 2 ? 0.5 : 0.2);
    op.multipliers.push_back(
        float32_multiplier(static_cast<float>(steps / std::abs(biases.back()))));
  }
  GraphBuilder builder;
  builder.begin_layer("faint", "CONV_2D");
  const std::vector inputs = {
      must(builder.add_input({.shape = {1, 1, 256, 1}})),
      must(builder.add_constant(
          {.shape = {kChannels, 1, 1, 1}, .data = Bytes(std::vector<int8_t>(kChannels, 100))})),
      must(builder.add_constant(
          {.type = DType::kInt32, .shape = {kChannels}, .data = Bytes(biases)}))};
  const TensorId y = must(builder.add_node(op, inputs, {}));
  const Graph graph = must(std::move(builder).build({y}));
  const Package package = compile_for(graph, {kCpu});
  const Graph& compiled = package.groups[0].graph;
  EXPECT_THAT(compiled.input(compiled.nodes[0], 2).data.as<int32_t>(),
              ::testing::Each(AllOf(::testing::Gt(-(1 << 30)), ::testing::Lt(1 << 30))));
  expect_the_same_results(package, graph);
}

TEST(Passes, ClampsAreFoldedThroughReshapes) {
  GraphBuilder builder;
  builder.begin_layer("all", "ALL");
  const Tensor real{.name = "real", .type = DType::kFloat32, .shape = {4}};
  TensorId x =
      must(builder.add_node(Unary{Unary::Kind::kExp}, {must(builder.add_input(real))}, real));
  for (const Clamp clamp : {Clamp{1, 9}, Clamp{2, 20}, Clamp{0, 8}}) {
    x = must(builder.add_node(Reshape{{4}}, {x}, real));
    x = must(builder.add_node(Unary{.clamp = clamp}, {x}, real));
  }
  Graph graph = must(std::move(builder).build({x}));
  fold_into_producers(graph, Folding::kArithmetic);
  must(validate(graph));
  ASSERT_EQ(graph.nodes.size(), 4);
  const Clamp clamp = std::get<Unary>(graph.nodes[0].op).clamp;
  EXPECT_EQ(std::pair(clamp.low, clamp.high), std::pair(2.0F, 8.0F));
  for (const Node& node : graph.nodes)
    EXPECT_EQ(graph.output(node).name, node.outputs[0] == x ? "real" : "");
}

TEST(Passes, AWrapperThatComputesAStateStays) {
  for (const bool has_state : {false, true}) {
    GraphBuilder builder;
    builder.begin_layer("in", "RESHAPE");
    const Tensor real{.type = DType::kFloat32, .shape = {1}};
    TensorId x = must(builder.add_input({.shape = {1}, .scale = 1}));
    x = must(builder.add_node(Reshape{{1}}, {x}, {.scale = 1}));
    builder.begin_layer("out", "DEQUANTIZE");
    x = must(builder.add_node(Convert{Convert::Kind::kDequantize}, {x}, real));
    Graph graph = must(std::move(builder).build({x}));
    if (has_state) {
      graph.states.push_back(
          {static_cast<TensorId>(graph.tensors.size()), x, Bytes(std::vector{0.0F})});
      graph.tensors.push_back(real);
    }
    strip_wrappers(graph);
    EXPECT_EQ(error_of(validate(graph)), "no error");
    EXPECT_EQ(graph.nodes.size(), has_state ? 2 : 1);
  }
}

}  // namespace
}  // namespace tegula::testing
