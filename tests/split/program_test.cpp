// The kernels' portable versions, run where the planner put their arguments.
#include "backends/mcu/program.h"

#include <filesystem>

#include <sanitizer/asan_interface.h>

#include "base/file.h"
#include "import/tflite/import.h"
#include "split/awkward_layers.h"
#include "support/graph_maker.h"
#include "support/tolerance.h"

namespace tegula::testing {
namespace {

// An arena whose guards notice a write outside it, and under ASan a read too.
class Guarded {
 public:
  explicit Guarded(int64_t size) : all_(size + 2 * kGuardBytes, kPoison) {
    for (const std::span<uint8_t> guard : guards())
      ASAN_POISON_MEMORY_REGION(guard.data(), guard.size());
  }
  Guarded(const Guarded&) = delete;
  Guarded& operator=(const Guarded&) = delete;
  ~Guarded() {
    ASAN_UNPOISON_MEMORY_REGION(all_.data(), all_.size());
    for (const std::span<uint8_t> guard : guards())
      EXPECT_EQ(std::ranges::count(guard, kPoison), kGuardBytes);
  }

  std::span<uint8_t> bytes() {
    return std::span(all_).subspan(kGuardBytes, all_.size() - 2 * kGuardBytes);
  }

 private:
  static constexpr int64_t kGuardBytes = 256;
  static constexpr uint8_t kPoison = 0xA5;

  std::array<std::span<uint8_t>, 2> guards() {
    return {std::span(all_).first(kGuardBytes), std::span(all_).last(kGuardBytes)};
  }

  Buffer all_;
};

// Does what the C of a split does.
class Processor {
 public:
  explicit Processor(const Graph& graph, const mcu::PlanOptions& options = {})
      : package_(compile_for(graph, {kMcu})),
        program_(must(mcu::plan_program(package_.groups[0], options))),
        arena_(program_.arena_bytes),
        fast_(program_.fast_bytes) {
    make(program_.resets);
  }

  const mcu::Program& program() const { return program_; }

  Buffers run(const Buffers& inputs) {
    const Graph& graph = package_.groups[0].graph;
    std::ranges::fill(arena_.bytes().subspan(program_.state_bytes), 0x5A);
    for (size_t i = 0; i < inputs.size(); ++i) std::ranges::copy(inputs[i], at(graph.inputs[i]));
    for (const mcu::Action& action : program_.actions) make(action.calls, action.scratch);
    make(program_.commits);

    Buffers outputs;
    for (size_t i = 0; i < graph.outputs.size(); ++i) {
      const uint8_t* first = at(program_.outputs[i]);
      outputs.emplace_back(first, first + graph.tensors[graph.outputs[i]].bytes());
    }
    return outputs;
  }

 private:
  uint8_t* at(mcu::Address address) {
    return (address.is_fast ? fast_ : arena_).bytes().data() + address.offset;
  }
  uint8_t* at(TensorId id) { return at(program_.addresses.at(id).value()); }

  void make(std::span<const mcu::Call> calls, mcu::Address scratch = {}) {
    for (const mcu::Call& call : calls) {
      std::vector<void*> pointers;
      for (const mcu::Argument& argument : call.arguments) {
        pointers.push_back(argument.place == mcu::Argument::Place::kConstant
                               ? const_cast<uint8_t*>(argument.constant.data()) + argument.offset
                               : at(program_.address_of(argument, scratch)));
      }
      ASSERT_EQ(call.kernel.invoke(pointers.data()), 0);
    }
  }

  Package package_;
  mcu::Program program_;
  Guarded arena_;
  Guarded fast_;
};

// A golden file has each step's inputs and then its outputs, as the model's runtime gave them.
TEST(McuProgram, GivesEveryOperatorsGoldensStepAfterStep) {
  int models = 0;
  for (const auto& entry :
       std::filesystem::directory_iterator(source_path("tests/data/operators"))) {
    std::filesystem::path path = entry.path();
    if (path.extension() != ".tflite") continue;
    SCOPED_TRACE(path.filename());
    const std::string suffix = path.stem().extension();
    const ImportOptions options{
        .numerics = must(numerics_named(suffix.empty() ? "tflite" : suffix.substr(1)))};
    const Graph graph = must(tflite::import(must(read_file(path)), options));
    if (!std::ranges::all_of(graph.nodes,
                             [](const Node& node) { return check_portable(node.op).has_value(); }))
      continue;
    const Bytes golden = must(read_file(path.replace_extension(".bin")));
    const uint8_t* next = golden.data();
    const auto take = [&](std::span<const TensorId> ids) {
      Buffers values;
      for (const TensorId id : ids) {
        values.emplace_back(next, next + graph.tensors[id].bytes());
        next += values.back().size();
      }
      return values;
    };
    Processor processor(graph);
    while (next < golden.data() + golden.size()) {
      const Buffers actual = processor.run(take(graph.inputs));
      EXPECT_TRUE(same_results(graph, actual, take(graph.outputs)));
    }
    ++models;
  }
  EXPECT_GT(models, 100);
}

class McuRandomGraphs : public ::testing::TestWithParam<DType> {};

TEST_P(McuRandomGraphs, MatchTheReferenceInTheRuntimeAndInOneArena) {
  for (int seed = 0; seed < 150 * sweep_factor(); ++seed) {
    SCOPED_TRACE(seed);
    const Graph graph = GraphMaker(seed, GetParam()).random_graph(3000);
    const Buffers inputs = random_inputs(graph, seed);
    const Buffers expected = run(compile_for(graph, {kReference}), inputs);
    EXPECT_TRUE(same_results(graph, run(compile_for(graph, {kMcu}), inputs), expected));
    EXPECT_TRUE(same_results(graph, Processor(graph).run(inputs), expected));
  }
}

TEST_P(McuRandomGraphs, AreExactUnderRandomLimits) {
  int in_stripes = 0;
  int in_two_arenas = 0;
  for (int seed = 0; seed < 150 * sweep_factor(); ++seed) {
    SCOPED_TRACE(seed);
    const Graph graph = seed % 3 == 0 ? GraphMaker(seed, GetParam()).random_graph(3000)
                                      : tall_chain(seed, GetParam());
    const Buffers inputs = random_inputs(graph, seed);
    const Buffers expected = run(compile_for(graph, {kReference}), inputs);
    const std::vector<ArenaTrade> trades = mcu::arena_trades(compile_for(graph, {kMcu}).groups[0]);
    std::mt19937 random(seed);
    std::uniform_int_distribution<int64_t> limits(trades.back().arena_bytes,
                                                  trades.front().arena_bytes);
    for (const mcu::PlanOptions options :
         {mcu::PlanOptions{limits.min()}, mcu::PlanOptions{limits(random)},
          mcu::PlanOptions{limits(random), limits(random) / 2}}) {
      Processor processor(graph, options);
      EXPECT_LE(processor.program().arena_bytes, options.arena_limit);
      EXPECT_LE(processor.program().fast_bytes, options.fast_ram.value_or(0));
      EXPECT_TRUE(same_results(graph, processor.run(inputs), expected));
      in_stripes += processor.program().striped_layers > 0 ? 1 : 0;
      in_two_arenas += processor.program().fast_bytes > 0 ? 1 : 0;
    }
  }
  EXPECT_GT(in_stripes, 100);
  EXPECT_GT(in_two_arenas, 50);
}

INSTANTIATE_TEST_SUITE_P(Types, McuRandomGraphs,
                         ::testing::Values(DType::kInt8, DType::kInt16, DType::kFloat32),
                         [](const auto& each) { return std::string(name_of(each.param)); });

TEST(McuProgram, RandomGraphsLoseDeadChannelsAndNoByte) {
  int thinned = 0;
  for (int seed = 0; seed < 300 * sweep_factor(); ++seed) {
    SCOPED_TRACE(seed);
    const Graph graph =
        chain_with_dead_channels(seed, seed % 4 == 0 ? DType::kInt16 : DType::kInt8);
    const Buffers inputs = random_inputs(graph, seed);
    Processor processor(graph);
    thinned += processor.program().kept_channels.empty() ? 0 : 1;
    EXPECT_TRUE(same_bytes(processor.run(inputs), run(compile_for(graph, {kReference}), inputs)));
  }
  EXPECT_GT(thinned, 75);
}

TEST(McuProgram, GivesUpScratchToMeetALimitAndOtherwiseNamesThePeak) {
  GraphMaker maker(1);
  // Two images, since those do not run in stripes.
  const TensorId narrow = maker.convolution(maker.input({2, 4, 8, 4}), {}, 4);
  const TensorId wide = maker.convolution(narrow, {}, 64);
  const TensorId last = maker.convolution(wide, {centred(3), centred(3)}, 64);
  const Graph graph = std::move(maker).build({last});
  const Buffers inputs = random_inputs(graph, 0);
  const int64_t fast_bytes = Processor(graph).program().arena_bytes;

  Processor lean(graph, {fast_bytes - 1});
  EXPECT_EQ(lean.program().lean_nodes, 1);
  EXPECT_LT(lean.program().arena_bytes, fast_bytes);
  EXPECT_TRUE(same_bytes(lean.run(inputs), run(compile_for(graph, {kReference}), inputs)));

  // The output starts a row and two pixels below its input.
  constexpr int kLeast = (8 * 8 + 8 + 2) * 64;
  const Package package = compile_for(graph, {kMcu});
  EXPECT_EQ(must(mcu::plan_program(package.groups[0], {kLeast})).arena_bytes, kLeast);
  EXPECT_THAT(error_of(mcu::plan_program(package.groups[0], {kLeast - 100})),
              AllOf(HasSubstr("100 over the limit"), HasSubstr(describe(graph.layers[2])),
                    HasSubstr("(4,096 bytes)")));
}

TEST(McuProgram, AnOutputMayBeAnInputAConstantOrAnotherOutput) {
  GraphMaker maker(2);
  const TensorId x = maker.input({1, 2, 2, 3});
  const TensorId fixed = maker.constant({1, 2, 2, 3});
  const TensorId sum = maker.add(x, maker.move(Reshape{{1, 2, 2, 3}}, {fixed}));
  const Graph graph = std::move(maker).build({sum, x, fixed, sum});
  const Buffers inputs = random_inputs(graph, 0);
  EXPECT_TRUE(
      same_bytes(Processor(graph).run(inputs), run(compile_for(graph, {kReference}), inputs)));
}

}  // namespace
}  // namespace tegula::testing
