#include "compiler/passes.h"
#include "package_file/format.h"
#include "support/tolerance.h"

namespace tegula::testing {
namespace {

// ONNX Runtime's results for it are a golden of tests/import.
Graph normalized_model() {
  return import_file(source_path("tests/data/onnx/normalized/model.onnx"));
}

std::vector<std::string> composite_layers(const Graph& graph) {
  std::vector<std::string> ops;
  for (const Composite& composite : graph.composites)
    ops.push_back(graph.layers[graph.nodes[composite.nodes.begin].layer].op);
  return ops;
}

// The model also has a layer normalisation whose mean is an output, and one that a ReLU is folded
// into.
TEST(Composites, AreThoseThatNothingElseNeedsAStepOf) {
  const Buffer file = must(write_package(compile_for(normalized_model(), {kCpu})));
  EXPECT_THAT(composite_layers(must(read_package(Bytes(file))).groups[0].graph),
              ::testing::ElementsAre("LayerNormalization", "RMSNormalization", "Attention",
                                     "LayerNormalization"));
}

TEST(Composites, TheCpuGivesTheValuesOfTheirNodes) {
  const Graph graph = normalized_model();
  ASSERT_EQ(kCpu->claim(graph).size(), 3);
  Graph apart = graph;
  apart.composites.clear();
  const Buffers inputs = random_inputs(graph, 0);
  const auto compare = [&] {
    const Buffers whole = run(compile_for(graph, {kCpu}), inputs);
    EXPECT_TRUE(same_results(graph, whole, run(compile_for(apart, {kCpu}), inputs),
                             Tolerance::kOfEachValue));
    EXPECT_TRUE(same_bytes(run(compile_for(graph, {kCpu}), inputs, 2), whole));
  };
  compare();
  with_other_kernels(compare);
}

TEST(Composites, APackageCannotClaimOtherNodesOrShapes) {
  const std::function<void(Composite&)> damages[] = {
      [](Composite& own) { ++own.nodes.end; },
      [](Composite& own) { own.inputs.pop_back(), own.inputs.pop_back(); },
      [](Composite& own) { std::swap(own.inputs[0], own.inputs[1]); },
      [](Composite& own) { own.output = 1 << 30; }};
  for (const auto& damage : damages) {
    Package package = compile_for(normalized_model(), {kCpu});
    damage(package.groups[0].graph.composites[0]);
    EXPECT_THAT(error_of(read_package(Bytes(must(write_package(package))))),
                HasSubstr("a composite does not match"));
  }
}

TEST(Encodings, APackageKeepsThem) {
  const Package package =
      compile_for(import_file(source_path("tests/data/onnx/encoded/model.onnx")), {kCpu});
  const Buffer file = must(write_package(package));
  EXPECT_LT(std::ssize(file), weight_bytes(package) / 2);
  const Buffers inputs = random_inputs(package.groups[0].graph, 0);
  EXPECT_TRUE(same_bytes(run(must(read_package(Bytes(file))), inputs), run(package, inputs)));
}

}  // namespace
}  // namespace tegula::testing
