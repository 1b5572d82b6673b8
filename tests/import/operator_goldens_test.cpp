// The expected bytes are the runtimes' own; tests/oracle/make_goldens.py writes them.
#include <algorithm>
#include <filesystem>

#include "base/file.h"
#include "graph/numerics.h"
#include "import/tflite/import.h"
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
};

/// What follows a dot in `name` is its numerics.
Golden read_golden(const std::string& model, const std::string& name) {
  ImportOptions options;
  if (const size_t dot = name.find('.'); dot != std::string::npos) {
    options.numerics = must(numerics_named(name.substr(dot + 1)));
  }
  Golden golden;
  golden.graph = must(tflite::import(must(read_file(source_path(model))), options));
  golden.has_exact_floats = name == "dequantize";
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

void expect_steps(const Golden& golden, const std::vector<Backend>& backends, int threads) {
  const auto context = context_for(compile_for(golden.graph, backends), {}, threads);
  for (size_t number = 0; number < golden.steps.size(); ++number) {
    const GoldenStep& step = golden.steps[number];
    for (int64_t i = 0; i < std::ssize(step.inputs); ++i) {
      must(must(context->port(PortKind::kInput, i))->write(step.inputs[i]));
    }
    must(context->run());
    const Buffers actual = outputs_of(*context);
    EXPECT_TRUE(golden.has_exact_floats ? same_bytes(actual, step.outputs)
                                        : same_results(golden.graph, actual, step.outputs))
        << threads << " threads, step " << number;
  }
}

void expect_on_fast_backends(const Golden& golden) {
  for (const int threads : {1, 2, 3}) {
    SCOPED_TRACE("cpu");
    expect_steps(golden, {Backend::kCpu}, threads);
  }
  SCOPED_TRACE("npu,cpu");
  expect_steps(golden, {Backend::kNpu, Backend::kCpu}, 1);
}

void expect_goldens(const std::string& model, const std::string& name) {
  const Golden golden = read_golden(model, name);
  expect_steps(golden, {Backend::kReference}, 1);
  expect_on_fast_backends(golden);
  SCOPED_TRACE("portable kernels");
  const PortableKernels portable;
  expect_on_fast_backends(golden);
}

std::vector<std::string> golden_names() {
  const std::filesystem::path folder = source_path("tests/data/operators");
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().extension() == ".tflite") names.push_back(entry.path().stem().string());
  }
  std::ranges::sort(names);
  return names;
}

class Operator : public ::testing::TestWithParam<std::string> {};

TEST_P(Operator, GivesTheResultsOfItsRuntime) {
  expect_goldens("tests/data/operators/" + GetParam() + ".tflite", GetParam());
}

std::string test_name(const ::testing::TestParamInfo<std::string>& each) {
  std::string name = each.param;
  std::ranges::replace(name, '.', '_');
  return name;
}

INSTANTIATE_TEST_SUITE_P(Goldens, Operator, ::testing::ValuesIn(golden_names()), test_name);

TEST(DemoModel, GivesTheBytesOfTensorFlowLite) {
  expect_goldens("demo/fashion_int8.tflite", "demo");
}

TEST(Import, RefusesByName) {
  const std::pair<const char*, const char*> cases[] = {
      {"tests/data/refused/split_v_computed_axis.tflite",
       "layer 'left' (SPLIT_V): its axis input 'the_axis' is not a constant"},
      {"tests/data/refused/split_v_computed_sizes.tflite",
       "layer 'left' (SPLIT_V): its sizes input 'the_sizes' is not a constant"},
      {"tests/data/refused/unsupported_operators.tflite",
       "not supported: RFFT2D (version 1), UNIQUE (version 1);"},
  };
  for (const auto& [path, message] : cases) {
    EXPECT_THAT(error_of(tflite::import(must(read_file(source_path(path))))), HasSubstr(message));
  }
}

TEST(Import, RefusesATruncatedFile) {
  const Bytes file = must(read_file(source_path("demo/fashion_int8.tflite")));
  for (size_t size = 8; size < file.size() - 64; size += 997) {
    EXPECT_THAT(error_of(tflite::import(file.share(file.span().first(size)))),
                HasSubstr("truncated"))
        << size;
  }
}

}  // namespace
}  // namespace tegula::testing
