// The kernels' portable versions, run where the planner put their arguments.
#include "backends/mcu/program.h"

#include <filesystem>

#include "base/file.h"
#include "import/tflite/import.h"
#include "support/graph_maker.h"
#include "support/tolerance.h"

namespace tegula::testing {
namespace {

// Does what the C of a split does. Under ASan, an access outside the arena is caught.
class Processor {
 public:
  explicit Processor(const Graph& graph, std::optional<int64_t> limit = std::nullopt)
      : package_(compile_for(graph, {kMcu})),
        program_(must(mcu::plan_program(package_.groups[0], limit))),
        arena_(program_.arena_bytes, 0xA5) {
    make(program_.resets);
  }

  const mcu::Program& program() const { return program_; }

  Buffers run(const Buffers& inputs) {
    const Graph& graph = package_.groups[0].graph;
    std::fill(arena_.begin() + program_.state_bytes, arena_.end(), 0x5A);
    for (size_t i = 0; i < inputs.size(); ++i) std::ranges::copy(inputs[i], at(graph.inputs[i]));
    for (const mcu::Action& action : program_.actions) make(action.calls, action.scratch_offset);
    make(program_.commits);
    Buffers outputs;
    for (size_t i = 0; i < graph.outputs.size(); ++i) {
      const uint8_t* first = at(program_.outputs[i]);
      outputs.emplace_back(first, first + graph.tensors[graph.outputs[i]].bytes());
    }
    return outputs;
  }

 private:
  uint8_t* at(TensorId id) { return &arena_.at(program_.offsets.at(id).value()); }

  void make(std::span<const mcu::Call> calls, int64_t scratch_offset = 0) {
    for (const mcu::Call& call : calls) {
      std::vector<void*> pointers;
      for (const mcu::Argument& argument : call.arguments) {
        auto* start = const_cast<uint8_t*>(argument.constant.data());
        if (argument.place == mcu::Argument::Place::kTensor) start = at(argument.tensor);
        if (argument.place == mcu::Argument::Place::kScratch) start = &arena_.at(scratch_offset);
        pointers.push_back(start + argument.offset);
      }
      ASSERT_EQ(call.kernel.invoke(pointers.data()), 0);
    }
  }

  Package package_;
  mcu::Program program_;
  Buffer arena_;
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

INSTANTIATE_TEST_SUITE_P(Types, McuRandomGraphs,
                         ::testing::Values(DType::kInt8, DType::kInt16, DType::kFloat32),
                         [](const auto& each) { return std::string(name_of(each.param)); });

TEST(McuProgram, GivesUpScratchToMeetALimitAndOtherwiseNamesThePeak) {
  GraphMaker maker(1);
  const TensorId narrow = maker.convolution(maker.input({1, 8, 8, 4}), {}, 4);
  const TensorId wide = maker.convolution(narrow, {}, 64);
  const TensorId last = maker.convolution(wide, {centred(3), centred(3)}, 64);
  const Graph graph = std::move(maker).build({last});
  const Buffers inputs = random_inputs(graph, 0);
  const int64_t fast_bytes = Processor(graph).program().arena_bytes;

  Processor lean(graph, fast_bytes - 1);
  EXPECT_EQ(lean.program().lean_nodes, 1);
  EXPECT_LT(lean.program().arena_bytes, fast_bytes);
  EXPECT_TRUE(same_bytes(lean.run(inputs), run(compile_for(graph, {kReference}), inputs)));

  // The output starts a row and two pixels below its input.
  constexpr int kLeast = (8 * 8 + 8 + 2) * 64;
  const Package package = compile_for(graph, {kMcu});
  EXPECT_EQ(must(mcu::plan_program(package.groups[0], kLeast)).arena_bytes, kLeast);
  EXPECT_THAT(error_of(mcu::plan_program(package.groups[0], kLeast - 100)),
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
