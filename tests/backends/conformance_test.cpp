// What every backend must pass. The goldens are the runtimes' own bytes, which
// tests/oracle/make_goldens.py writes; elsewhere the oracle is `reference`, which they hold to
// that.
#include <algorithm>
#include <filesystem>

#include "base/file.h"
#include "import/tflite/import.h"
#include "support/backend_ways.h"
#include "support/graph_maker.h"
#include "support/tolerance.h"

namespace tegula::testing {
namespace {

struct GoldenStep {
  Buffers inputs;
  Buffers outputs;
};

struct Golden {
  Graph graph;
  std::vector<GoldenStep> steps;
  bool has_exact_floats = false;
  Tolerance tolerance = Tolerance::kOfRange;
};

/// What follows a dot in `name` is its numerics.
Golden read_golden(const std::string& name) {
  const std::string model =
      name == "demo" ? "demo/fashion_int8.tflite" : "tests/data/operators/" + name + ".tflite";
  ImportOptions options;
  if (const size_t dot = name.find('.'); dot != std::string::npos) {
    options.numerics = must(numerics_named(name.substr(dot + 1)));
  }
  Golden golden;
  golden.graph = must(tflite::import(must(read_file(source_path(model))), options));
  golden.has_exact_floats = name == "dequantize";
  if (name.starts_with("edges_")) golden.tolerance = Tolerance::kOfEachValue;
  const Bytes file = must(read_file(source_path("tests/data/operators/" + name + ".bin")));
  ByteSpan rest = file.span();
  const auto take = [&](const std::vector<TensorId>& ids) {
    Buffers buffers;
    for (const TensorId id : ids) {
      const auto size = static_cast<size_t>(golden.graph.tensors[id].bytes());
      if (size == 0 || size > rest.size()) throw std::runtime_error("the tensors' sizes differ");
      const ByteSpan part = rest.first(size);
      buffers.emplace_back(part.begin(), part.end());
      rest = rest.subspan(size);
    }
    return buffers;
  };
  do {
    GoldenStep& step = golden.steps.emplace_back();
    step.inputs = take(golden.graph.inputs);
    step.outputs = take(golden.graph.outputs);
  } while (!rest.empty());
  return golden;
}

void expect_steps(const Golden& golden, const Package& package, int threads) {
  const auto context = context_for(package, {}, threads);
  for (size_t number = 0; number < golden.steps.size(); ++number) {
    const GoldenStep& step = golden.steps[number];
    for (int64_t i = 0; i < std::ssize(step.inputs); ++i) {
      must(must(context->port(PortKind::kInput, i))->write(step.inputs[i]));
    }
    must(context->run());
    const Buffers actual = outputs_of(*context);
    EXPECT_TRUE(golden.has_exact_floats
                    ? same_bytes(actual, step.outputs)
                    : same_results(golden.graph, actual, step.outputs, golden.tolerance))
        << threads << " threads, step " << number;
  }
}

std::vector<std::string> golden_names() {
  const std::filesystem::path folder = source_path("tests/data/operators");
  std::vector<std::string> names = {"demo"};
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().extension() == ".tflite") names.push_back(entry.path().stem().string());
  }
  std::ranges::sort(names);
  return names;
}

// Sums in another order differ in their last bits, in proportion to the largest value.
void expect_close(const Buffers& actual, const Buffers& expected) {
  for (size_t i = 0; i < expected.size(); ++i) {
    const std::vector<float> wanted = floats_in(expected[i]);
    float largest = 1;
    for (const float value : wanted) largest = std::max(largest, std::abs(value));
    EXPECT_THAT(floats_in(actual[i]),
                ::testing::Pointwise(::testing::FloatNear(1e-4F * largest), wanted))
        << "output " << i;
  }
}

class Operators : public ::testing::TestWithParam<std::tuple<const Backend*, std::string>> {};

TEST_P(Operators, GiveTheResultsOfTheirRuntime) {
  const Backend* backend = std::get<0>(GetParam());
  if (is_absent(backend)) GTEST_SKIP() << "there is no OpenCL device";
  const Golden golden = read_golden(std::get<1>(GetParam()));
  for_each_way(golden.graph, backend, [&](const Package& package, int threads) {
    expect_steps(golden, package, threads);
  });
}

INSTANTIATE_TEST_SUITE_P(Conformance, Operators,
                         ::testing::Combine(::testing::Values(kReference, kCpu, kNpu, kOpenCl,
                                                              kMcu),
                                            ::testing::ValuesIn(golden_names())),
                         [](const auto& each) {
                           std::string name = fmt::format("{}_{}", std::get<0>(each.param)->name(),
                                                          std::get<1>(each.param));
                           std::ranges::replace(name, '.', '_');
                           return name;
                         });

class Graphs : public ::testing::TestWithParam<const Backend*> {
 protected:
  void SetUp() override {
    if (is_absent(GetParam())) GTEST_SKIP() << "there is no OpenCL device";
  }

  static void expect_as_reference(const Graph& graph, const Buffers& inputs) {
    const Buffers expected = run(compile_for(graph, {kReference}), inputs);
    for_each_way(graph, GetParam(), [&](const Package& package, int threads) {
      const Buffers actual = run(package, inputs, threads);
      if (graph.tensors[graph.inputs[0]].type == DType::kFloat32)
        return expect_close(actual, expected);
      EXPECT_TRUE(same_bytes(actual, expected)) << threads << " threads";
    });
  }

  // OpenCL takes a second to build each graph, and Oclgrind as long to run a small one.
  static void sweep(DType type, int seeds, int64_t most_elements) {
    const bool is_slow = GetParam() == kOpenCl;
    for (int seed = 0; seed < seeds / (is_slow ? 10 : 1) * sweep_factor(); ++seed) {
      SCOPED_TRACE(seed);
      const Graph graph =
          GraphMaker(seed, type)
              .random_graph(is_slow ? 500 : most_elements / (seed % 10 == 0 ? 1 : 15));
      expect_as_reference(graph, random_inputs(graph, seed));
    }
  }
};

TEST_P(Graphs, RandomGraphsInInt8) { sweep(DType::kInt8, 150, 60'000); }
TEST_P(Graphs, RandomGraphsInInt16) { sweep(DType::kInt16, 80, 20'000); }

// The NPU refuses floats, which a few graphs show.
TEST_P(Graphs, RandomGraphsInFloat32) {
  sweep(DType::kFloat32, GetParam() == kNpu ? 10 : 120, 40'000);
}

// Every product is odd and as large as can be, so a sum that saturates or is rounded shows. The
// bias takes nearly all of it away again.
TEST_P(Graphs, LongSumsOfExtremeValuesAreExact) {
  constexpr int64_t kDepth = 3001;
  for (const int32_t weight_zero_point : {0, -128}) {
    const int32_t sum = kDepth * 127 * (127 - weight_zero_point);
    GraphBuilder builder;
    builder.begin_layer("sum", "CONV_2D");
    const std::vector inputs = {
        must(builder.add_input({.shape = {1, 1, 2, kDepth}})),
        must(builder.add_constant({.shape = {2, 1, 1, kDepth},
                                   .zero_point = weight_zero_point,
                                   .data = Bytes(Buffer(2 * kDepth, 127))})),
        must(builder.add_constant(
            {.type = DType::kInt32, .shape = {2}, .data = Bytes(std::vector{5 - sum, 6 - sum})}))};
    const TensorId output =
        must(builder.add_node(Convolution{.multipliers = {2, {1 << 30, 1}}}, inputs, {}));
    for_each_way(
        must(std::move(builder).build({output})), GetParam(),
        [&](const Package& package, int threads) {
          EXPECT_TRUE(same_bytes(run(package, {Buffer(2 * kDepth, 127)}, threads), {{5, 6, 5, 6}}));
        });
  }
}

INSTANTIATE_TEST_SUITE_P(Conformance, Graphs, ::testing::Values(kCpu, kNpu, kOpenCl, kMcu),
                         [](const auto& each) { return std::string(each.param->name()); });

}  // namespace
}  // namespace tegula::testing
