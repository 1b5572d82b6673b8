// The expected values are those of ONNX Runtime 1.32 and OpenVINO 2026.5. Each model in
// tests/data/corners is a few operators; tests/onnx_oracle/corners.py has those in onnx/corners.
#include <filesystem>

#include "package_file/format.h"
#include "support/backend_ways.h"
#include "support/tolerance.h"

namespace tegula::testing {
namespace {

struct Corner {
  explicit Corner(const std::string& name) {
    const std::string folder = source_path("tests/data/" + name + "/");
    const bool is_ir = std::filesystem::exists(folder + "model.xml");
    graph = import_file(folder + (is_ir ? "model.xml" : "model.onnx"));
    inputs = read_arrays(folder + "input", graph, graph.inputs);
    outputs = read_arrays(folder + "output", graph, graph.outputs);
  }

  Graph graph;
  Buffers inputs;
  Buffers outputs;
};

std::vector<std::string> corner_names() {
  std::vector<std::string> names;
  for (const std::string folder : {"corners/", "onnx/corners/"}) {
    for (const auto& entry :
         std::filesystem::directory_iterator(source_path("tests/data/" + folder)))
      names.push_back(folder + entry.path().filename().string());
  }
  std::ranges::sort(names);
  return names;
}

class OnnxCorners : public ::testing::TestWithParam<const Backend*> {
 protected:
  void SetUp() override {
    if (is_absent(GetParam())) GTEST_SKIP() << "there is no OpenCL device";
  }
};

TEST_P(OnnxCorners, GiveTheResultsOfTheirRuntime) {
  for (const std::string& name : corner_names()) {
    const Corner corner(name);
    for_each_way(corner.graph, GetParam(), [&](const Package& package, int threads) {
      const Package stored = must(read_package(Bytes(must(write_package(package)))));
      EXPECT_TRUE(same_results(corner.graph, run(stored, corner.inputs, threads), corner.outputs,
                               Tolerance::kOfEachValue))
          << name;
    });
  }
}

TEST_P(OnnxCorners, APointOutsideOneAxisFailsTheRun) {
  const Corner corner("onnx/corners/points");
  // Each has the offset of some element of the 3x4 input, or wraps to one.
  for (const Shape& point : {Shape{0, 4}, {1, -5}, {-4, 5}, {int64_t{1} << 62, 1}}) {
    Buffers inputs = corner.inputs;
    std::memcpy(inputs[1].data(), point.data(), inputs[1].size());
    for_each_way(corner.graph, GetParam(), [&](const Package& package, int threads) {
      EXPECT_THAT(error_of(context_for(package, inputs, threads)->run()), HasSubstr("out of range"))
          << to_string(point);
    });
  }
}

INSTANTIATE_TEST_SUITE_P(Onnx, OnnxCorners,
                         ::testing::Values(kReference, kCpu, kNpu, kOpenCl, kMcu),
                         [](const auto& each) { return std::string(each.param->name()); });

TEST(OnnxPorts, HaveTheScaleThatTheirReadersShareOrTheirWriterGives) {
  using Scales = std::vector<std::pair<float, int32_t>>;
  const Graph graph = Corner("onnx/corners/quantized_ports").graph;
  const auto scales_of = [&](const std::vector<TensorId>& ids) {
    Scales scales;
    for (const TensorId id : ids)
      scales.emplace_back(graph.tensors[id].scale, graph.tensors[id].zero_point);
    return scales;
  };
  EXPECT_EQ(scales_of(graph.inputs), (Scales{{0.5F, 3}, {0.25F, -7}, {0, 0}}));
  EXPECT_EQ(scales_of(graph.outputs), (Scales{{0.125F, 200}, {0.5F, -7}, {0, 0}, {0, 0}}));
}

}  // namespace
}  // namespace tegula::testing
