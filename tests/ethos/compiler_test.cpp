// `reference` is the oracle here; the golden tests hold it to TensorFlow Lite.
#include "ethos/stream_reader.h"
#include "ethos/support.h"
#include "ethos/weight_decoder.h"
#include "ethos/weight_encoder.h"
#include "support/graph_maker.h"

namespace tegula::testing {
namespace {

TEST(EthosRandomGraphs, MatchTheReferenceOnEveryChip) {
  size_t programs = 0;
  const uint32_t count = 240 * sweep_factor();
  for (uint32_t seed = 0; seed < count; ++seed) {
    SCOPED_TRACE(seed);
    const ethos::Chip& chip = ethos::all_chips()[seed / 4 % ethos::all_chips().size()];
    const Graph graph = random_integer_graph(seed, seed % 3 == 0 ? 40'000 : 2000);
    const Buffers inputs = random_inputs(graph, seed);
    try {
      const Package package = must(compile_for_chip(graph, chip));
      programs += programs_of(package).size();
      EXPECT_TRUE(same_bytes(run(package, inputs), run(compile_for(graph, {kReference}), inputs)));
    } catch (const std::runtime_error& error) {
      ADD_FAILURE() << error.what();
    }
  }
  EXPECT_GT(programs, count / 2);
}

// Its widest tensors are far larger than its input and its output.
Graph bulging_chain(uint32_t seed) {
  GraphMaker maker(seed);
  TensorId x = maker.input({1, 40 + seed % 7, 17 + seed % 5, 3});
  x = maker.convolution(x, {centred(3), centred(3)}, 48);
  x = maker.convolution(x, {centred(3, 1 + seed % 2), centred(3)}, 48, 48);
  x = maker.lookup(x);
  x = maker.convolution(x, {centred(1 + seed % 3 * 2), centred(1)}, 4);
  return std::move(maker).build({x});
}

TEST(EthosRandomGraphs, MeetAnArenaLimitInStripes) {
  for (uint32_t seed = 0; seed < 12 * sweep_factor(); ++seed) {
    SCOPED_TRACE(seed);
    const ethos::Chip& chip = ethos::all_chips()[seed % ethos::all_chips().size()];
    const Graph graph = bulging_chain(seed);
    const int64_t limit = 28'000 + seed % 3 * 2000;
    const Package package = must(compile_for_chip(graph, chip, limit));
    ASSERT_EQ(programs_of(package).size(), 1);
    EXPECT_LE(scratch_bytes_of(programs_of(package)[0]), limit);
    const Buffers inputs = random_inputs(graph, seed);
    EXPECT_TRUE(same_bytes(run(package, inputs), run(compile_for(graph, {kReference}), inputs)));
  }
}

TEST(EthosCompiler, ResizesExactly) {
  using enum Resize::Arithmetic;
  std::mt19937 random(0);
  for (uint32_t seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    const bool is_fixed = seed % 3 != 0;
    // Each output lies a whole number of eighths of an input after the last.
    const auto samples = [&](int32_t inputs) {
      std::vector<Resize::Sample> all;
      const int32_t step = std::array{1, 2, 4, 8, 12, 16, 40}[random() % 7];
      for (int32_t at = static_cast<int32_t>(random() % 4); at < 8 * inputs; at += step)
        all.push_back({at / 8, std::min(at / 8 + 1, inputs - 1),
                       static_cast<float>(at % 8 * (is_fixed ? 1024 : 1)) / 8});
      return all;
    };
    const int32_t height = 1 + static_cast<int32_t>(seed % 7);
    const int32_t width = 1 + static_cast<int32_t>(seed % 5);
    GraphMaker maker(seed);
    const TensorId x = maker.input({1 + seed % 2, height, width, 1 + seed % 19});
    const TensorId y = maker.move(
        Resize{is_fixed ? kFixed : kFloatUnsigned, samples(height), samples(width)}, {x});
    const Graph graph = std::move(maker).build({y});
    const Package package = must(compile_for_chip(graph, ethos::all_chips()[seed % 6]));
    ASSERT_EQ(programs_of(package).size(), 1);
    const Buffers inputs = random_inputs(graph, seed);
    EXPECT_TRUE(same_bytes(run(package, inputs), run(compile_for(graph, {kReference}), inputs)));
  }
}

// The first jobs of the sum reach further than Vela's rule for block dependencies expects.
TEST(EthosCompiler, LetsNoSumOfChannelsOvertakeItsInput) {
  for (uint32_t seed = 0; seed < 48; ++seed) {
    GraphMaker maker(seed);
    const TensorId x = maker.input({1, 3 + seed, 8 * (1 + seed % 4)});
    const TensorId y = maker.mean(maker.add(x, x), {2});
    const Graph graph = std::move(maker).build({y});
    const Buffers inputs = random_inputs(graph, seed);
    EXPECT_TRUE(same_bytes(run(must(compile_for_chip(graph, ethos::all_chips()[seed % 6])), inputs),
                           run(compile_for(graph, {kReference}), inputs)));
  }
}

TEST(EthosCompiler, RefusesALimitThatNothingMeets) {
  EXPECT_THAT(error_of(compile_for_chip(bulging_chain(0), ethos::all_chips()[0], 1000)),
              HasSubstr("over the limit of 1000"));
}

TEST(EthosCompiler, LeavesOnnxRoundingToTheHostAndSaysWhatToDo) {
  GraphMaker maker(0);
  const TensorId y = maker.convolution(maker.input({1, 8, 8, 8}), {centred(3), centred(3)}, 8, 1,
                                       {.rounding = Rounding::kFloat32});
  const Package package =
      must(compile_for_chip(std::move(maker).build({y}), ethos::all_chips()[0]));
  EXPECT_THAT(reasons_of(package.groups[0]), ::testing::Contains(HasSubstr("tegula export")));
}

TEST(EthosWeights, ComeBackAsTheyWere) {
  for (uint32_t seed = 0; seed < 300; ++seed) {
    const std::vector<int16_t> weights = random_weights(seed);
    const Buffer stream = ethos::encode_weights(weights);
    ASSERT_EQ(must(ethos::decode_weights(stream, std::ssize(weights))), weights) << seed;
    EXPECT_FALSE(ethos::decode_weights(stream, std::ssize(weights) + 1)) << seed;
  }
}

}  // namespace
}  // namespace tegula::testing
