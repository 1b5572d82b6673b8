// `reference` is the oracle here; the golden tests hold it to TensorFlow Lite.
#include "support/graph_maker.h"
#include "support/harness.h"

namespace tegula::testing {
namespace {

// `make check-all` sets TEGULA_SWEEP to try many times more seeds.
uint32_t seeds(uint32_t usual) {
  const char* factor = std::getenv("TEGULA_SWEEP");
  return usual * (factor != nullptr ? std::stoi(factor) : 1);
}

TEST(RandomGraphs, AgreeOnEveryBackend) {
  for (uint32_t seed = 0; seed < seeds(150); ++seed) {
    SCOPED_TRACE(seed);
    const Graph graph = GraphMaker(seed).random_graph(seed % 10 == 0 ? 60'000 : 4'000);
    const Buffers inputs = random_inputs(graph, seed);
    expect_on_every_backend(graph, inputs, run(compile_for(graph, {Backend::kReference}), inputs));
  }
}

TEST(RandomGraphs, AgreeOnEveryBackendInInt16) {
  for (uint32_t seed = 0; seed < seeds(80); ++seed) {
    SCOPED_TRACE(seed);
    const Graph graph =
        GraphMaker(seed, DType::kInt16).random_graph(seed % 10 == 0 ? 20'000 : 2'000);
    const Buffers inputs = random_inputs(graph, seed);
    expect_on_every_backend(graph, inputs, run(compile_for(graph, {Backend::kReference}), inputs));
  }
}

// Sums in another order differ in their last bits, in proportion to the largest value.
void expect_close(const Buffers& actual, const Buffers& expected) {
  for (size_t i = 0; i < expected.size(); ++i) {
    float largest = 1;
    float error = 0;
    for (size_t at = 0; at < expected[i].size(); at += sizeof(float)) {
      const auto value = load_unaligned<float>(&expected[i][at]);
      const float difference = std::abs(load_unaligned<float>(&actual[i][at]) - value);
      largest = std::max(largest, std::abs(value));
      error = std::isnan(difference) ? INFINITY : std::max(error, difference);
    }
    EXPECT_LE(error, 1e-4 * largest) << "output " << i;
  }
}

TEST(RandomGraphs, AgreeOnTheHostInFloat32) {
  for (uint32_t seed = 0; seed < seeds(120); ++seed) {
    SCOPED_TRACE(seed);
    const Graph graph =
        GraphMaker(seed, DType::kFloat32).random_graph(seed % 10 == 0 ? 40'000 : 3'000);
    const Buffers inputs = random_inputs(graph, seed);
    const Buffers expected = run(compile_for(graph, {Backend::kReference}), inputs);
    const Package on_cpu = compile_for(graph, {Backend::kCpu});
    for (const int threads : {1, 3}) expect_close(run(on_cpu, inputs, threads), expected);
    const PortableKernels portable;
    expect_close(run(on_cpu, inputs), expected);
  }
}

struct Array {
  const char* name;
  const char* target;
};

class RandomGraphsOn : public ::testing::TestWithParam<Array> {};

TEST_P(RandomGraphsOn, MatchTheCpu) {
  for (uint32_t seed = 0; seed < seeds(25); ++seed) {
    SCOPED_TRACE(seed);
    const bool is_wide = seed % 5 == 3;
    const Graph graph = GraphMaker(seed * 7919 + std::strlen(GetParam().target),
                                   is_wide ? DType::kInt16 : DType::kInt8)
                            .random_graph(seed % 2 == 0 ? 150'000 : 10'000);
    const Buffers inputs = random_inputs(graph, seed);
    // In int8, a fallback fails the test.
    std::vector backends = {Backend::kNpu};
    if (is_wide) backends.push_back(Backend::kCpu);
    try {
      EXPECT_TRUE(same_bytes(run(compile_for(graph, backends, GetParam().target), inputs),
                             run(compile_for(graph, {Backend::kCpu}), inputs)));
    } catch (const std::runtime_error& error) {
      ADD_FAILURE() << error.what();
    }
  }
}

// Small memories force the spills, waves and split sums that real devices need for large layers
// only.
INSTANTIATE_TEST_SUITE_P(
    Targets, RandomGraphsOn,
    ::testing::Values(
        Array{"npu1", "npu1"}, Array{"npu1_1col", "npu1_1col"}, Array{"npu1_2col", "npu1_2col"},
        Array{"npu2", "npu2"}, Array{"xcve2302", "xcve2302"}, Array{"xcve2802", "xcve2802"},
        Array{"small_tiles", R"({"columns": 3, "memory_tile_bytes": 32768})"},
        Array{"small_cores",
              R"({"core_rows": 3, "local_memory_bytes": 16384, "memory_tile_bytes": 16384})"},
        Array{"free_control",
              R"({"columns": 6, "register_write_cycles": 0, "descriptor_write_cycles": 0,
                                  "word_write_cycles": 0, "wait_cycles": 0, "shim_read_cycles": 0})"},
        Array{"slow_dram",
              R"({"dram_bytes_per_cycle": 0.5, "memory_tile_bytes": 65536, "core_rows": 1})"},
        Array{
            "large",
            R"({"local_memory_bytes": 524288, "memory_tile_bytes": 4194304, "stream_bytes_per_cycle": 16})"},
        Array{
            "narrow_fields",
            R"({"memory_tile_wrap_bits": 7, "memory_tile_iteration_bits": 3, "task_queue_depth": 2,
                                   "memory_tile_max_length_words": 4096, "max_repeat_count": 7, "shim_wrap_bits": 9,
                                   "shim_iteration_bits": 1, "shim_descriptors": 8, "memory_tile_dimensions": 2,
                                   "max_lock_value": 31, "memory_tile_neighbour_channels": 0})"}),
    [](const auto& each) { return each.param.name; });

}  // namespace
}  // namespace tegula::testing
