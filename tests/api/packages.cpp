#include "api/packages.h"

#include "base/file.h"
#include "base/text.h"
#include "compiler/compiler.h"
#include "package_file/format.h"
#include "support/graph_maker.h"
#include "support/harness.h"

namespace tegula::testing {
namespace {

std::string packed(std::vector<Graph> graphs, const char* backends, const char* target = "npu1") {
  return std::string(as_text(must(write_package(
      must(compile(std::move(graphs), must(backends_named(backends)), npu_target(target)))))));
}

}  // namespace

const Demo& demo() {
  static const Demo files = [] {
    const Bytes golden = must(read_file(source_path("tests/data/operators/demo.bin")));
    const auto all = golden.as<int8_t>();
    return Demo{source_path("demo/fashion_int8.tflite"),
                {all.begin(), all.end() - 10},
                {all.end() - 10, all.end()}};
  }();
  return files;
}

std::string demo_package(const char* backends, const char* target) {
  return packed({import_file(demo().path)}, backends, target);
}

std::string many_outputs(const char* backends) {
  GraphMaker maker(1);
  const TensorId x = maker.input({1, 6, 6, 3});
  const TensorId y = maker.convolution(x, {}, 5);
  const TensorId mean = maker.mean(y, {1, 2});
  return packed({std::move(maker).build({y, mean, y, x})}, backends);
}

std::string filter(const char* backends, const std::vector<int64_t>& sides, const char* target) {
  std::vector<Graph> graphs;
  for (const int64_t side : sides) {
    GraphMaker maker(2);
    const TensorId x = maker.input({1, side, side, 8});
    const TensorId wide = maker.convolution(x, {}, 400);
    const TensorId y = maker.convolution(wide, {centred(3), centred(3)}, 8);
    Graph& graph = graphs.emplace_back(std::move(maker).build({y}));
    graph.tensors[x].zero_point = graph.tensors[y].zero_point;
  }
  return packed(std::move(graphs), backends, target);
}

std::string slow(const char* backends) {
  GraphMaker maker(3);
  TensorId x = maker.input({1, 96, 96, 16});
  for (int layer = 0; layer < 40; ++layer) x = maker.convolution(x, {centred(3), centred(3)}, 16);
  return packed({std::move(maker).build({x})}, backends);
}

std::string mixes_samples(Mixing how) {
  GraphMaker maker(4);
  TensorId x = maker.lookup(maker.input({1, 4, 4, 2}));
  const Shape shape = maker.shape(x);
  if (how == Mixing::kMeanOverBatch) x = maker.add(x, maker.mean(x, {0}));
  if (how == Mixing::kJoinAlongBatch)
    x = maker.move(must(concatenation({shape, shape}, 0)), {x, x});
  if (how == Mixing::kBatchMovedInward)
    x = maker.move(must(transposition(shape, {1, 0, 2, 3})), {x});
  return packed({std::move(maker).build({x})}, "cpu");
}

std::string delay_line(const char* backends) {
  GraphMaker maker(5);
  const TensorId input = maker.input({1, 4});
  const TensorId held = maker.input({1, 4});
  const TensorId output = maker.move(slice({1, 4}, 1, 0, 4), {held});
  const TensorId next = maker.move(Reshape{{1, 4}}, {input});
  Graph graph = std::move(maker).build({output});
  graph.inputs.pop_back();
  graph.states.push_back({held, next, Bytes(Values(4, 7))});
  return packed({std::move(graph)}, backends);
}

std::string sum_with_free_sizes() {
  return std::string(
      as_text(must(read_file(source_path("tests/data/onnx/free_sizes/model.onnx"))).span()));
}

std::string random_package(uint32_t seed) {
  return packed({GraphMaker(seed).random_graph(30'000)}, "cpu");
}

}  // namespace tegula::testing
