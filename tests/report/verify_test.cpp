#include <numeric>

#include "compiler/compiler.h"
#include "support/graph_maker.h"
#include "support/harness.h"
#include "verify/source_form.h"
#include "verify/verdict.h"

namespace tegula::testing {
namespace {

using ::testing::ElementsAre;
using namespace verify;

Compile compiler_for(const BackendList& backends) {
  return [=](Graph graph) { return compile({std::move(graph)}, backends, npu_target("npu1")); };
}

Feed feed_for(const Graph& graph) {
  Feed feed;
  for (const Buffer& input : random_inputs(graph, 1)) feed.inputs.emplace_back(input);
  return feed;
}

Verdict verdict_on(const Graph& graph, const Compile& backend) {
  const Feed feed = feed_for(graph);
  const Capture expected = must(capture(graph, compiler_for({kReference}), feed));
  return must(judge("", expected, must(capture(graph, backend, feed)), 0, [&] {
    return std::pair{expected, must(capture_alone(graph, backend, feed, expected))};
  }));
}

Graph four_convolutions() {
  GraphMaker maker(3);
  TensorId x = maker.input({1, 5, 4, 8});
  for (int i = 0; i < 4; ++i) x = maker.convolution(x, {}, 8);
  return std::move(maker).build({x});
}

// As a backend would be that takes one layer's scale for twice what it is.
Compile with_fault_in(LayerId layer, const Backend* backend) {
  return [=](Graph graph) {
    for (Multiplier& multiplier : std::get<Convolution>(graph.nodes[layer].op).multipliers) {
      ++multiplier.exponent;
    }
    return compiler_for({backend})(std::move(graph));
  };
}

TEST(Verify, FindsNothingInRandomGraphs) {
  for (uint32_t seed = 0; seed < 30; ++seed) {
    const Verdict verdict =
        verdict_on(GraphMaker(seed).random_graph(5'000), compiler_for({kNpu, kCpu}));
    EXPECT_GT(verdict.layers, 0);
    for (const Finding& finding : verdict.findings) ADD_FAILURE() << seed << describe(finding);
  }
}

TEST(Verify, FindsAFaultThatShowsOnlyInLaterSteps) {
  GraphMaker maker(5);
  const TensorId input = maker.input({1, 4});
  const TensorId held = maker.input({1, 4});
  const TensorId output = maker.move(slice({1, 4}, 1, 0, 4), {held});
  const TensorId next = maker.move(Reshape{{1, 4}}, {input});
  Graph delay = std::move(maker).build({output});
  delay.inputs.pop_back();
  delay.states.push_back({held, next, Bytes(std::vector<int8_t>(4, 7))});
  const Compile never_advancing = [&](Graph graph) {
    graph.states[0].next = output;
    return compiler_for({kCpu})(std::move(graph));
  };

  const Feed feed{{Bytes(std::vector<int8_t>{1, 2, 3, 4, 5, 6, 7, 8})}, 2};
  const Capture expected = must(capture(delay, compiler_for({kReference}), feed));
  const Capture actual = must(capture(delay, never_advancing, feed));
  const Verdict verdict = must(judge("", expected, actual, 0, [&] {
    return std::pair{expected, actual};
  }));
  ASSERT_EQ(verdict.findings.size(), 1);
  EXPECT_EQ(verdict.findings[0].difference.count, 4);
}

TEST(Verify, BlamesTheFaultyLayerAndNotThoseAfterIt) {
  for (const Backend* backend : {kCpu, kNpu}) {
    const Verdict verdict = verdict_on(four_convolutions(), with_fault_in(1, backend));
    ASSERT_EQ(verdict.findings.size(), 3);
    const Finding& first = verdict.findings[0];
    EXPECT_EQ(first.value.layer, 1);
    EXPECT_EQ(first.value.backend, backend);
    EXPECT_EQ(first.count_alone, first.difference.count);
    EXPECT_EQ(verdict.findings[1].count_alone, 0);
    EXPECT_EQ(verdict.findings[2].count_alone, 0);
  }
}

TEST(Verify, GivesATensorToTheFusedLayerThatItIsNamedAfter) {
  Graph graph = four_convolutions();
  graph.layers.push_back({"activated", "Relu", 1});
  graph.tensors[graph.nodes[1].outputs[0]].name = "activated";
  const Capture values = must(capture(graph, compiler_for({kCpu}), feed_for(graph)));
  ASSERT_EQ(values.size(), 4);
  ASSERT_NE(find_value(values, 4, "activated"), nullptr);
  EXPECT_EQ(find_value(values, 4, "activated")->op, "Relu");
}

TEST(Verify, SeesAFaultThatOnlyTheProgramAsCompiledHas) {
  const Graph graph = four_convolutions();
  const Feed feed = feed_for(graph);
  const Capture captured = must(capture(graph, compiler_for({kNpu}), feed));
  Verdict verdict;
  check_outputs(verdict, captured, must(run_package(compile_for(graph, {kNpu}), feed)), 0);
  EXPECT_TRUE(verdict.findings.empty());
  check_outputs(verdict, captured, must(run_package(must(with_fault_in(1, kNpu)(graph)), feed)), 0);
  ASSERT_EQ(verdict.findings.size(), 1);
  EXPECT_THAT(describe(verdict.findings[0]), HasSubstr("the program as compiled"));
}

TEST(Verify, ForgivesAStepOnlyWhereRoundedFloatsExplainIt) {
  const auto values = [](float real, int8_t step) {
    return Capture{{0, "ADD", {"real", DType::kFloat32, {1}, 0, 0, Bytes(std::vector{real})}},
                   {1, "QUANTIZE", {"step", DType::kInt8, {1}, 1, 0, Bytes(std::vector{step})}}};
  };
  const Capture expected = values(2.5F, 3);
  const auto findings = [&](const Capture& actual, const Capture& alone) {
    return must(judge("", expected, actual, 1e-4,
                      [&] {
                        return std::pair{expected, alone};
                      }))
        .findings.size();
  };
  EXPECT_EQ(findings(values(2.49999F, 2), expected), 0);
  EXPECT_EQ(findings(values(2.49999F, 2), values(2.5F, 2)), 1);
  EXPECT_EQ(findings(values(2.5F, 2), expected), 1);
  EXPECT_EQ(findings(values(2.4F, 2), expected), 2);
}

TEST(SourceForm, HasTheSourcesAxesAndType) {
  std::vector<int8_t> values(12);
  std::iota(values.begin(), values.end(), -128);
  const Tensor stored{.shape = {1, 2, 3, 2},
                      .zero_point = -100,
                      .data = Bytes(values),
                      .is_unsigned = true,
                      .source_axes = {0, 3, 1, 2}};
  const Tensor source = in_source_form(stored);
  EXPECT_EQ(source.type, DType::kUInt8);
  EXPECT_EQ(source.zero_point, 28);
  EXPECT_THAT(source.shape, ElementsAre(1, 2, 2, 3));
  EXPECT_EQ(Buffer(source.data.data(), source.data.data() + 12),
            Buffer({0, 2, 4, 6, 8, 10, 1, 3, 5, 7, 9, 11}));
  EXPECT_TRUE(
      std::ranges::equal(in_stored_form(stored, source.data.decoded()).as<int8_t>(), values));
}

}  // namespace
}  // namespace tegula::testing
