#include "support/harness.h"

#include <filesystem>

#include "backends/npu/run/npu.h"
#include "base/file.h"
#include "compiler/compiler.h"
#include "compiler/source.h"
#include "io/input.h"
#include "io/npy.h"
#include "kernels/kernels.h"
#include "target/target_file.h"

namespace tegula::testing {

int sweep_factor() {
  const char* text = std::getenv("TEGULA_SWEEP");
  return text != nullptr ? std::stoi(text) : 1;
}

std::string source_path(std::string_view relative) {
  const char* moved = std::getenv("TEGULA_SOURCE_DIR");
  return fmt::format("{}/{}", moved != nullptr ? moved : TEGULA_SOURCE_DIR, relative);
}

std::optional<std::string> shared_path(std::string_view relative) {
  const std::string path = source_path(fmt::format("../shared/{}", relative));
  return std::filesystem::exists(path) ? std::optional(path) : std::nullopt;
}

Graph import_file(const std::string& path) {
  const Bytes file = must(read_file(path));
  Graph graph = must(import_model(file, {.path = path}));
  ConstantPool constants;
  must(run_passes(graph, {folding_for(file)}, constants));
  return graph;
}

Buffers read_arrays(const std::string& prefix, const Graph& graph, std::span<const TensorId> ids) {
  Buffers buffers;
  for (const TensorId id : ids) {
    const Tensor& tensor = graph.tensors[id];
    const NpyArray array =
        must(NpyArray::parse(must(read_file(fmt::format("{}_{}.npy", prefix, buffers.size())))));
    EXPECT_EQ(array.shape(), tensor.shape);
    const ByteSpan bytes = array.bytes_if(tensor.type).value();
    buffers.emplace_back(bytes.begin(), bytes.end());
  }
  return buffers;
}

Target target_from(std::string_view name_or_json) {
  return must(name_or_json.starts_with('{') ? parse_target(name_or_json)
                                            : find_target(std::string(name_or_json)));
}

NpuTarget npu_target(std::string_view name_or_json) {
  return npu::as_npu_target(target_from(name_or_json));
}

Package compile_for(Graph graph, const BackendList& backends, std::string_view target) {
  return must(compile({std::move(graph)}, backends, npu_target(target)));
}

std::vector<std::string> reasons_of(const ShapeGroup& group) {
  std::vector<std::string> texts;
  for (const Reasons& reasons : group.reasons)
    texts.push_back(spell_options(describe(reasons), Spelling::kFlags));
  return texts;
}

std::unique_ptr<Context> context_for(Package package, const Buffers& inputs, int threads) {
  // Threads that spin on one emulated core take minutes.
  if (std::getenv("TEGULA_ONE_THREAD") != nullptr) threads = 1;
  auto context = must(Context::create(must(Model::load(std::move(package))), {threads}));
  for (int64_t i = 0; i < std::ssize(inputs); ++i) {
    must(must(context->port(PortKind::kInput, i))->write(inputs[i]));
  }
  return context;
}

Buffers outputs_of(Context& context) {
  Buffers outputs;
  for (const TensorPort& port : must(context.ports(PortKind::kOutput))) {
    must(port.read(
        outputs.emplace_back(context.model().tensor(PortKind::kOutput, outputs.size()).bytes())));
  }
  return outputs;
}

Buffers run(Package package, const Buffers& inputs, int threads) {
  const auto context = context_for(std::move(package), inputs, threads);
  must(context->run());
  return outputs_of(*context);
}

Buffers random_inputs(const Graph& graph, uint32_t seed) {
  Buffers inputs;
  for (const TensorId id : graph.inputs) {
    const Tensor& tensor = graph.tensors[id];
    // Random bytes spread int16 over its whole range.
    inputs.push_back(random_input(tensor.type == DType::kInt16
                                      ? InputSpec{DType::kUInt8, {tensor.bytes()}}
                                      : InputSpec{tensor.type, tensor.shape},
                                  seed + id));
  }
  return inputs;
}

Profile profile_of(Package package) {
  const auto context = context_for(std::move(package), {});
  must(context->run({.is_profiled = true}));
  return must(context->profile(ProfileRows::kLayers));
}

::testing::AssertionResult same_bytes(const Buffers& actual, const Buffers& expected) {
  if (actual.size() != expected.size())
    return ::testing::AssertionFailure() << "the output counts differ";
  for (size_t i = 0; i < actual.size(); ++i) {
    if (actual[i] == expected[i]) continue;
    const auto at = std::ranges::mismatch(actual[i], expected[i]).in1 - actual[i].begin();
    return ::testing::AssertionFailure()
           << fmt::format("output {} differs from byte {} on; it has {} bytes and should have {}",
                          i, at, actual[i].size(), expected[i].size());
  }
  return ::testing::AssertionSuccess();
}

ForcedKernels::ForcedKernels(const char* name) {
  if (const char* earlier = std::getenv("TEGULA_ISA")) earlier_ = earlier;
  setenv("TEGULA_ISA", name, 1);
}

ForcedKernels::~ForcedKernels() { setenv("TEGULA_ISA", earlier_.value_or("").c_str(), 1); }

void with_other_kernels(const std::function<void()>& test) {
  if (const char* name = std::getenv("TEGULA_ISA"); name != nullptr && *name != 0) return;
  for (const kernels::KernelSet& set : kernels::available_kernels()) {
    if (&set == &kernels::best_kernels()) continue;
    SCOPED_TRACE(set.name);
    const ForcedKernels forced(set.name);
    test();
  }
}

void expect_on_every_backend(const Graph& graph, const Buffers& inputs, const Buffers& expected) {
  EXPECT_TRUE(same_bytes(run(compile_for(graph, {kReference}), inputs), expected));
  const Package on_cpu = compile_for(graph, {kCpu});
  for (const int threads : {1, 2, 3}) {
    EXPECT_TRUE(same_bytes(run(on_cpu, inputs, threads), expected)) << threads << " threads";
  }
  const Package on_npu = compile_for(graph, {kNpu, kCpu});
  EXPECT_TRUE(same_bytes(run(on_npu, inputs), expected));
  with_other_kernels([&] {
    EXPECT_TRUE(same_bytes(run(on_cpu, inputs), expected));
    EXPECT_TRUE(same_bytes(run(on_npu, inputs), expected));
  });
}

}  // namespace tegula::testing
