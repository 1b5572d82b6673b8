#include "backends/opencl/opencl.h"

#include <filesystem>
#include <thread>
#include <unistd.h>

#include "backends/opencl/choices/chooser.h"
#include "backends/opencl/program.h"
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

TEST(OpenClDefaults, SuitTheDesignAndTheLayer) {
  using enum opencl::Design;
  const opencl::Problem large{.rows = 50'176, .columns = 128, .depth = 576};
  const opencl::Problem one_row{.columns = 1000, .depth = 2048};
  const struct {
    opencl::Limits limits;
    opencl::Problem problem;
    const char* name;
  } cases[] = {{{.design = kMali}, large, "product-4x4-by-4x4"},
               {{.image_texels = 1 << 27, .design = kAdreno}, large, "product-4x8-by-16x4-images"},
               {{.design = kIntel}, large, "product-4x8-by-16x8-local"},
               {{.design = kNvidia}, large, "product-8x8-by-16x8-local"},
               {{.group_items = 32, .design = kNvidia}, large, "product-1x4-by-8x8"},
               {{.design = kMali}, one_row, "product-1x4-by-1x4x16"}};
  for (const auto& [limits, problem, name] : cases)
    EXPECT_EQ(opencl::default_tiling(problem, limits).name(), name);
}

TEST(OpenClUnits, EachNormalizationAndAttentionIsOne) {
  const Package package =
      compile_for(import_file(source_path("tests/data/onnx/normalized/model.onnx")), {kReference});
  const std::vector<opencl::Unit> units = opencl::units_of(views_of(package.groups[0])[0], {});
  EXPECT_EQ(std::ranges::count_if(
                units, [](const opencl::Unit& unit) { return unit.composite != nullptr; }),
            4);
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
  must(Model::load(compile_for(one_convolution({1, 3, 3, 4}, {centred(3), centred(3)}, 4),
                               {kOpenCl})));  // Any probe is built now.
  const Graph graph = one_convolution({1, 3, 3, 4}, {}, 4);
  const Buffers inputs = random_inputs(graph, 0);
  const auto builds_in_a_run = [&] {
    const int64_t before = opencl::kernels_built();
    EXPECT_TRUE(same_bytes(run(compile_for(graph, {kOpenCl}), inputs),
                           run(compile_for(graph, {kReference}), inputs)));
    return opencl::kernels_built() - before;
  };
  EXPECT_EQ(builds_in_a_run(), 1);
  EXPECT_EQ(builds_in_a_run(), 0);
  for (const auto& file : std::filesystem::recursive_directory_iterator(folder)) {
    if (file.path().extension() == ".bin") std::filesystem::resize_file(file, 100);
  }
  EXPECT_EQ(builds_in_a_run(), 1);
  EXPECT_EQ(builds_in_a_run(), 0);
  setenv("TEGULA_CACHE_DIR", "", 1);
  std::filesystem::remove_all(folder);
}

TEST_F(OpenCl, AnotherSizeBuildsNothing) {
  const auto network = [](int64_t height, int64_t width) {
    GraphMaker maker(0);
    const TensorId stem =
        maker.convolution(maker.input({1, height, width, 3}), {centred(3, 2), centred(3, 2)}, 16);
    const TensorId spread = maker.convolution(stem, {centred(3), centred(3)}, 16, 16);
    const TensorId output = maker.mean(maker.add(maker.convolution(spread, {}, 16), stem), {1, 2});
    return std::move(maker).build({output});
  };
  const auto first = must(Model::load(compile_for(network(16, 20), {kOpenCl})));
  const int64_t built = opencl::kernels_built();
  const Graph other = network(23, 14);
  const Buffers inputs = random_inputs(other, 0);
  EXPECT_TRUE(same_bytes(run(compile_for(other, {kOpenCl}), inputs),
                         run(compile_for(other, {kReference}), inputs)));
  EXPECT_EQ(opencl::kernels_built(), built);
}

TEST_F(OpenCl, MemoryFiguresCountTheDeviceBeforeALoad) {
  const Package package = compile_for(one_convolution({1, 50, 20, 256}, {}, 128), {kOpenCl});
  const int64_t built = opencl::kernels_built();
  const auto outline = must(Model::outline(package));
  EXPECT_EQ(opencl::kernels_built(), built);
  // The weights, and three words for each channel; the input and the output.
  EXPECT_EQ(outline->footprint().device, 256 * 128 + 12 * 128);
  EXPECT_EQ(must(Context::footprint(*outline, {})).device, 1000 * (256 + 128));
  EXPECT_EQ(must(Model::load(package))->footprint().device, outline->footprint().device);
}

TEST_F(OpenCl, AProfileNamesTheLayerThatAnotherIsFusedInto) {
  for (const bool is_needed : {false, true}) {
    GraphMaker maker(0);
    const TensorId x = maker.input({1, 4, 4, 8});
    const TensorId product = maker.convolution(x, {}, 8);
    const TensorId sum = maker.add(product, x);
    const Graph graph =
        std::move(maker).build(is_needed ? std::vector{sum, product} : std::vector{sum});
    const Profile profile = profile_of(compile_for(graph, {kOpenCl}));
    const ProfileRow& row = *std::ranges::find(profile.rows, "layer_1", &ProfileRow::name);
    EXPECT_EQ(row.fused_into, is_needed ? "" : "layer_0");
    EXPECT_EQ(row.counters.milliseconds > 0, is_needed);
  }
}

TEST_F(OpenCl, AStopActsWithinALargeLayer) {
  const opencl::Limits& limits = must(opencl::chosen_device())->limits;
  if (!limits.is_processor()) GTEST_SKIP() << "a GPU is done before the stop";
  const Graph graph =
      one_convolution({1, 100 * limits.units, 100, 64}, {centred(7), centred(7)}, 64);
  const Buffers inputs = random_inputs(graph, 0);
  const Package package = compile_for(graph, {kOpenCl});
  const PartitionView view = views_of(package.groups[0])[0];
  const opencl::Program program =
      must(opencl::program_for(view.graph, opencl::units_of(view, limits), view.border(), limits,
                               opencl::default_chooser(limits, {})));
  EXPECT_GE(program.launches.size(), 7);

  const auto context = context_for(package, inputs);
  EXPECT_EQ(context->run({.timeout = std::chrono::milliseconds(1)}).error().cause,
            Cause::kTimedOut);
  must(context->run());
  EXPECT_TRUE(same_bytes(outputs_of(*context), run(compile_for(graph, {kCpu}), inputs)));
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
