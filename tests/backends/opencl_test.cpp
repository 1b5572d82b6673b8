#include "backends/opencl/opencl.h"

#include <filesystem>
#include <thread>
#include <unistd.h>

#include "base/file.h"
#include "compiler/compiler.h"
#include "support/graph_maker.h"
#include "support/harness.h"

namespace tegula::testing {
namespace {

Graph one_node(const Primitive& op, const std::vector<Tensor>& inputs, const Tensor& output) {
  GraphBuilder builder;
  builder.begin_layer("only", "OP");
  std::vector<TensorId> ids;
  for (const Tensor& input : inputs) ids.push_back(must(builder.add_input(input)));
  const TensorId result = must(builder.add_node(op, ids, output));
  return must(std::move(builder).build({result}));
}

TEST(OpenClCheck, RefusesWhatADeviceDoesNotPromise) {
  const Tensor reals{.type = DType::kFloat32, .shape = {100}};
  const Tensor matrix{.shape = {1, 2, 2}};
  const Convert quantize{Convert::Kind::kQuantize};
  const struct {
    Graph graph;
    opencl::Limits limits;
    const char* reason;
  } cases[] = {
      {one_node(quantize, {reals}, {.scale = 0.1F}),
       {.rounds_to_nearest = false},
       "round to nearest"},
      {one_node(quantize, {reals}, {.scale = 1e-38F}),
       {.keeps_subnormals = false},
       "needs subnormal floats"},
      {one_node(MatMul{{}, Rounding::kFloat32}, {matrix, matrix}, {}),
       {.rounds_to_nearest = false},
       "round to nearest"},
      {one_node(MatMul{{}, Rounding::kFloat64}, {matrix, matrix}, {}),
       {.has_float64 = false},
       "needs float64"},
      {one_node(Unary{}, {reals}, reals),
       {.buffer_bytes = 399},
       "a buffer of 400 bytes, and the limit is 399"},
      // Its tensors fit, but its weights do not once they are padded to whole vectors.
      {one_convolution({1, 1, 1, 100}, {}, 3), {.buffer_bytes = 300}, "a buffer of 400 bytes"}};
  for (const auto& [graph, limits, reason] : cases) {
    EXPECT_THAT(error_of(opencl::check(graph, graph.nodes[0], limits)), HasSubstr(reason));
    EXPECT_EQ(error_of(opencl::check(graph, graph.nodes[0], {})), "no error");
  }
  const Graph integers = one_convolution({1, 4, 4, 8}, {}, 8);
  EXPECT_TRUE(opencl::check(integers, integers.nodes[0],
                            {.rounds_to_nearest = false,
                             .divides_exactly = false,
                             .keeps_subnormals = false,
                             .has_float64 = false}));
}

TEST(OpenClCheck, AllocatesNothingForWhatItRefuses) {
  const Graph graph =
      one_node(MatMul{}, {{.shape = {1, 1, 1}}, {.shape = {1, kMaxElements, 1}}}, {});
  EXPECT_THAT(error_of(opencl::check(graph, graph.nodes[0], {})),
              HasSubstr("it needs a buffer of"));
}

class OpenCl : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!opencl::chosen_device()) GTEST_SKIP() << "there is no OpenCL device";
  }
};

TEST_F(OpenCl, RandomGraphsGiveTheSameBytesInRandomPlacements) {
  std::mt19937 random(0);
  for (int seed = 100; seed < 100 + 8 * sweep_factor(); ++seed) {
    SCOPED_TRACE(seed);
    const Graph graph = GraphMaker(seed).random_graph(500);
    std::vector<Pin> pins;
    for (const Layer& layer : graph.layers)
      pins.push_back({layer.name, std::array{kCpu, kNpu, kOpenCl}[random() % 3]});
    const Buffers inputs = random_inputs(graph, seed);
    EXPECT_TRUE(same_bytes(run(must(compile({graph}, {kCpu}, npu_target("npu1"), pins)), inputs),
                           run(compile_for(graph, {kReference}), inputs)));
  }
}

TEST_F(OpenCl, ASecondLoadBuildsNothingUnlessTheFileIsDamaged) {
  const std::string folder = fmt::format("{}tegula cache {}", ::testing::TempDir(), getpid());
  setenv("TEGULA_CACHE_DIR", folder.c_str(), 1);
  const Graph graph = one_convolution({1, 3, 3, 4}, {}, 4);
  const Buffers inputs = random_inputs(graph, 0);
  const auto builds_in_a_run = [&] {
    const int64_t before = opencl::programs_built();
    EXPECT_TRUE(same_bytes(run(compile_for(graph, {kOpenCl}), inputs),
                           run(compile_for(graph, {kReference}), inputs)));
    return opencl::programs_built() - before;
  };
  EXPECT_EQ(builds_in_a_run(), 1);
  EXPECT_EQ(builds_in_a_run(), 0);
  std::filesystem::resize_file(*std::filesystem::directory_iterator(folder), 100);
  EXPECT_EQ(builds_in_a_run(), 1);
  EXPECT_EQ(builds_in_a_run(), 0);
  setenv("TEGULA_CACHE_DIR", "", 1);
  std::filesystem::remove_all(folder);
}

TEST_F(OpenCl, AnIndexOutOfRangeFailsOnlyThatRun) {
  const Graph graph =
      one_node(Gather{}, {{.shape = {3}}, {.type = DType::kInt32, .shape = {1}}}, {});
  const auto context = context_for(compile_for(graph, {kOpenCl}), {{7, 8, 9}, {3, 0, 0, 0}});
  EXPECT_THAT(error_of(context->run()), HasSubstr("layer 'only' (OP): an index is out of range"));
  must(must(context->port(PortKind::kInput, 1))->write(Buffer{2, 0, 0, 0}));
  must(context->run());
  EXPECT_EQ(outputs_of(*context), Buffers{{9}});
}

TEST_F(OpenCl, ContextsOfOneModelRunSideBySide) {
  const Graph graph = one_convolution({1, 3, 3, 4}, {}, 4);
  const auto model = must(Model::load(compile_for(graph, {kOpenCl})));
  std::vector<std::jthread> threads;
  for (uint32_t seed = 0; seed < 3; ++seed) {
    threads.emplace_back([&, seed] {
      const Buffers inputs = random_inputs(graph, seed);
      const Buffers expected = run(compile_for(graph, {kReference}), inputs);
      const auto context = must(Context::create(model));
      must(must(context->port(PortKind::kInput, 0))->write(inputs[0]));
      for (int i = 0; i < 50; ++i) {
        must(context->run());
        ASSERT_TRUE(same_bytes(outputs_of(*context), expected));
      }
    });
  }
}

}  // namespace
}  // namespace tegula::testing
