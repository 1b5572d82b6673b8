// The primitives that only the host has: every other backend leaves them to it, and says why. The
// expected values are ONNX Runtime's.
#include "base/file.h"
#include "compiler/source.h"
#include "graph/loops.h"
#include "support/backend_ways.h"
#include "support/tolerance.h"

namespace tegula::testing {
namespace {

class HostPrimitives : public ::testing::TestWithParam<const Backend*> {
 protected:
  void SetUp() override {
    if (is_absent(GetParam())) GTEST_SKIP() << "there is no OpenCL device";
  }

  void open(std::string_view name) {
    const std::string folder = source_path(fmt::format("tests/data/onnx/composed/{}/", name));
    graph_ = must(import_model(must(read_file(folder + "model.onnx")),
                               {.freedom = {.most_unrolled_rounds = 8}}));
    inputs_ = read_arrays(folder + "input", graph_, graph_.inputs);
    outputs_ = read_arrays(folder + "output", graph_, graph_.outputs);
  }

  Graph graph_;
  Buffers inputs_, outputs_;
};

TEST_P(HostPrimitives, GiveTheResultsOfOnnxRuntime) {
  for (const char* name : {"bit_cast", "bit_shift", "bitwise", "long_recurrence", "noise",
                           "scatter_elements", "scatter_points", "wide_and_narrow_ports"}) {
    SCOPED_TRACE(name);
    open(name);
    ASSERT_TRUE(std::ranges::any_of(graph_.nodes,
                                    [](const Node& node) { return !check_portable(node.op); }));
    for_each_way(graph_, GetParam(), [&](const Package& package, int threads) {
      EXPECT_TRUE(same_results(graph_, run(package, inputs_, threads), outputs_));
    });
  }
}

TEST_P(HostPrimitives, CompositesGiveTheResultsOfOnnxRuntime) {
  for (const char* name : {"../normalized", "simplified_norm", "skip_norm"}) {
    SCOPED_TRACE(name);
    open(name);
    for_each_way(graph_, GetParam(), [&](const Package& package, int threads) {
      EXPECT_TRUE(same_results(graph_, run(package, inputs_, threads), outputs_));
    });
  }
}

TEST_P(HostPrimitives, ALoopIsTheSameUnrolled) {
  open("long_recurrence");
  ASSERT_FALSE(loops_of(graph_).empty());
  must(unroll_loops(graph_));
  ASSERT_TRUE(loops_of(graph_).empty());
  const BackendList backends =
      GetParam() == kNpu ? BackendList{kNpu, kCpu} : BackendList{GetParam()};
  EXPECT_TRUE(same_results(graph_, run(compile_for(graph_, backends), inputs_), outputs_));
}

INSTANTIATE_TEST_SUITE_P(Conformance, HostPrimitives,
                         ::testing::Values(kReference, kCpu, kNpu, kOpenCl, kMcu),
                         [](const auto& each) { return std::string(each.param->name()); });

}  // namespace
}  // namespace tegula::testing
