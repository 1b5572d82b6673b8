// Generated C on each processor. The example fails unless it gives the bytes of `reference`.
#include <filesystem>
#include <random>
#include <unistd.h>

#include "backends/registry/compile_halves.h"
#include "base/text.h"
#include "split/project.h"
#include "support/graph_maker.h"
#include "support/harness.h"

namespace tegula::testing {
namespace {

// Side by side, so that one build tries every path of the int8 kernels on awkward sizes.
Graph many_int8_layers(uint32_t seed) {
  std::mt19937 random(seed);
  const auto one_of = [&](std::initializer_list<int64_t> choices) {
    return choices.begin()[random() % choices.size()];
  };
  GraphMaker maker(seed);
  std::vector<TensorId> outputs;
  for (int i = 0; i < 120; ++i) {
    const int64_t channels = one_of({1, 2, 3, 4, 7, 8, 12, 16, 17, 33, 48});
    const bool is_small = i % 5 == 0;
    const TensorId x = maker.input({one_of({1, 1, 2}), is_small ? 1 : one_of({1, 3, 6}),
                                    is_small ? 1 : one_of({2, 5}), channels});
    const auto axis = [&] {
      return centred(one_of({1, 2, 3, 5}), one_of({1, 1, 2}), one_of({1, 1, 2}));
    };
    const Window window = i % 3 == 0 ? Window{} : Window{axis(), axis()};
    const int64_t groups = one_of({1, 1, channels, channels % 2 == 0 ? 2 : 1});
    const int64_t per_group =
        groups == channels && groups > 1 ? one_of({1, 1, 1, 2}) : one_of({1, 3, 8, 37});
    const Arithmetic arithmetic{static_cast<int32_t>(one_of({0, 0, 0, -128, 127, 9})),
                                static_cast<Rounding>(one_of({0, 0, 0, 0, 1, 2, 3}))};
    const TensorId y = maker.convolution(x, window, groups * per_group, groups, arithmetic);
    outputs.push_back(i % 4 == 0 ? maker.add(y, maker.lookup(y)) : y);
  }
  Graph graph = std::move(maker).build(outputs);
  // Multipliers that trained models have in a few channels: none, tiny, and one half or more.
  const std::array<Multiplier, 5> rare = {
      {{0, 0}, {1 << 30, -31}, {INT32_MAX, -1}, {1 << 30, 0}, {1234, 3}}};
  for (Node& node : graph.nodes) {
    auto* op = std::get_if<Convolution>(&node.op);
    if (op == nullptr || op->rounding != Rounding::kTwice || op->multipliers.size() < 3) continue;
    op->multipliers[random() % op->multipliers.size()] = rare[random() % rare.size()];
  }
  return graph;
}

// The NPU refuses an int16 lookup, so its jobs and the processor's layers take turns.
Graph alternating_layers() {
  GraphMaker maker(0, DType::kInt16);
  const TensorId x = maker.input({1, 5, 3, 3});
  const TensorId early = maker.convolution(maker.lookup(x), {centred(3), centred(3)}, 3);
  const TensorId middle = maker.convolution(maker.lookup(early), {}, 5);
  const TensorId other = maker.convolution(maker.input({1, 1, 1, 7}), {}, 3);
  const TensorId late = maker.convolution(maker.add(early, x), {}, 2);
  const TensorId last = maker.lookup(middle);
  return std::move(maker).build({late, last, other, early, x});
}

aot::Project expect_example_passes(const Graph& graph, const std::string& variables,
                                   const BackendList& backends = {kMcu}) {
  aot::ProjectOptions options{.program_folder = TEGULA_PROGRAMS};
  const Buffers inputs = random_inputs(graph, 0);
  for (const Buffer& bytes : inputs) options.inputs.emplace_back(bytes);
  for (const Buffer& bytes : run(compile_for(graph, {kReference}), inputs)) {
    options.outputs.emplace_back(bytes);
  }
  const std::string folder = fmt::format("{}/tegula_board_{}", ::testing::TempDir(), getpid());
  aot::Project project = must(compiler_of(kMcu).make_project(
      compile_for(graph, backends), options,
      [](const auto& request) { return compiler_of(kNpu).firmware(request); }));
  must(aot::write_files(project.files, folder));
  EXPECT_EQ(std::system(fmt::format("make -s -C '{}' run {}", folder, variables).c_str()), 0);
  std::filesystem::remove_all(folder);
  return project;
}

class Board : public ::testing::TestWithParam<const char*> {};

TEST_P(Board, Int8KernelsMatchTheReference) {
  for (int seed = 0; seed < sweep_factor(); ++seed) {
    SCOPED_TRACE(seed);
    expect_example_passes(many_int8_layers(seed), fmt::format("BOARD={}", GetParam()));
  }
}

TEST_P(Board, RandomGraphsMatchTheReference) {
  for (int seed = 0; seed < sweep_factor(); ++seed) {
    for (const DType type : {DType::kInt8, DType::kInt16, DType::kFloat32}) {
      SCOPED_TRACE(fmt::format("{} {}", name_of(type), seed));
      expect_example_passes(GraphMaker(seed, type).random_graph(2000),
                            fmt::format("BOARD={}", GetParam()));
    }
  }
}

TEST_P(Board, LayersAlternateBetweenTheNpuAndTheProcessor) {
  const std::string variables = fmt::format("NPU=mapped BOARD={}", GetParam());
  EXPECT_EQ(expect_example_passes(alternating_layers(), variables, {kNpu, kMcu}).npu_jobs, 3);
}

INSTANTIATE_TEST_SUITE_P(Split, Board, ::testing::Values("host", "mps2-an386", "mps3-an547"),
                         [](const auto& each) { return split(each.param, '-').back(); });

}  // namespace
}  // namespace tegula::testing
