// Once `cpu` has packed large weights it holds nothing else of them, and must give them back
// exactly.
#include "compiler/compiler.h"
#include "support/graph_maker.h"
#include "support/harness.h"

namespace tegula::testing {
namespace {

struct Layer2d {
  int64_t inputs, outputs, size, groups;
  double most_growth = 1.5;  // Vectors that are partly empty take room too.
};

void expect_weights_come_back(DType type, Layer2d layer, uint32_t seed) {
  GraphMaker maker(seed, type);
  const Window window = {centred(layer.size), centred(layer.size)};
  const TensorId y =
      maker.convolution(maker.input({1, 3, 3, layer.inputs}), window, layer.outputs, layer.groups);
  Package package = compile_for(std::move(maker).build({y}), {kCpu});
  Graph& graph = package.groups[0].graph;
  Constant& weights = graph.tensors[graph.nodes[0].inputs[1]].data;
  const Bytes original = weights.decoded();
  ASSERT_GE(original.size(), kLargeBytes);
  const auto copy = std::make_shared<Buffer>(original.span().begin(), original.span().end());
  weights = Bytes(copy, *copy);

  const auto model = must(Model::load(package));
  EXPECT_EQ(copy.use_count(), 1) << "the weights are held twice";
  EXPECT_LT(model->footprint().host, layer.most_growth * static_cast<double>(original.size()));
  EXPECT_TRUE(std::ranges::equal(weights.decoded().span(), original.span()));
}

TEST(Packing, WeightsAreHeldOnceAndComeBackExactly) {
  const Layer2d layers[] = {
      {1024, 300, 1, 1}, {301, 131, 3, 1}, {264, 250, 3, 2}, {16384, 32, 3, 4, 3}};
  const auto all = [&] {
    uint32_t seed = 0;
    for (const DType type : {DType::kInt8, DType::kInt16, DType::kFloat32}) {
      for (const Layer2d layer : layers) expect_weights_come_back(type, layer, ++seed);
    }
  };
  all();
  with_other_kernels(all);
}

TEST(Packing, ShapeGroupsShareIt) {
  const auto bytes_for = [](std::initializer_list<int64_t> heights) {
    std::vector<Graph> graphs;
    for (const int64_t height : heights) {
      GraphMaker maker(/*seed=*/1);
      const TensorId y = maker.convolution(maker.input({1, height, 1, 1024}), {}, 1024, 1);
      graphs.push_back(std::move(maker).build({y}));
    }
    return must(Model::load(must(compile(std::move(graphs), {kCpu}, npu_target("npu1")))))
        ->footprint()
        .host;
  };
  EXPECT_LT(bytes_for({1, 2, 3, 4}), bytes_for({1}) * 13 / 10);
}

}  // namespace
}  // namespace tegula::testing
