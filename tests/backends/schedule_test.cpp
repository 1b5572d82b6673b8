// Emulated cycles are the same on every machine, so they can be held to figures.
#include "backends/npu/run/roofline.h"
#include "support/graph_maker.h"
#include "support/harness.h"

namespace tegula::testing {
namespace {

TEST(Schedule, ALargeMatrixProductIsExactAndReaches55PercentOfPeak) {
  const Graph graph = one_convolution({1, 4032, 1, 4032}, {}, 4032);
  const Buffers inputs = random_inputs(graph, 0);
  const auto context = context_for(compile_for(graph, {kNpu}), inputs);
  must(context->run({.is_profiled = true}));
  const Counters total = must(context->profile(ProfileRows::kLayers)).total;
  EXPECT_GE(static_cast<double>(total[counter::kMacs]) /
                static_cast<double>(total[counter::kRunningCycles]),
            0.55 * npu::peak_macs_per_cycle(target_from("npu1")));
  EXPECT_TRUE(same_bytes(outputs_of(*context), run(compile_for(graph, {kCpu}), inputs, 2)));
}

TEST(Schedule, MobileNetV2KeepsItsActivationsOnChip) {
  const auto path = shared_path("models/mobilenet_v2_int8/model.tflite");
  if (!path) GTEST_SKIP() << "the real models are not beside this checkout";
  const Graph graph = import_file(*path);
  int64_t compulsory =
      graph.tensors[graph.inputs[0]].bytes() + graph.tensors[graph.outputs[0]].bytes();
  for (const Tensor& tensor : graph.tensors) compulsory += static_cast<int64_t>(tensor.data.size());

  const Counters total = profile_of(compile_for(graph, {kNpu})).total;
  EXPECT_LE(total[counter::kRunningCycles], 1'500'000);
  EXPECT_LE(total[counter::kDramReadBytes] + total[counter::kDramWriteBytes], compulsory * 3 / 2);
  EXPECT_LT(profile_of(compile_for(graph, {kNpu}, "npu2")).total[counter::kRunningCycles],
            total[counter::kRunningCycles]);
}

TEST(Schedule, ALargeLayerUsesEveryCore) {
  EXPECT_EQ(profile_of(
                compile_for(one_convolution({1, 56, 56, 64}, {centred(3), centred(3)}, 64), {kNpu}))
                .cores_used,
            16);
}

TEST(Schedule, HalvingDramBandwidthSlowsAWeightBoundLayerOnly) {
  const auto slowdown = [](const Graph& graph) {
    const auto cycles = [&](const char* target) {
      return static_cast<double>(profile_of(compile_for(graph, {kNpu}, target))
                                     .rows.back()
                                     .counters[counter::kRunningCycles]);
    };
    return cycles(R"({"dram_bytes_per_cycle": 7.5})") / cycles("npu1");
  };
  EXPECT_GT(slowdown(one_convolution({1, 1, 1, 1024}, {}, 1024)), 1.8);
  EXPECT_LT(slowdown(one_convolution({1, 48, 48, 16}, {centred(9), centred(9)}, 32)), 1.1);
}

TEST(Schedule, EachLayerSaysWhatLimitsIt) {
  const struct {
    Graph graph;
    const char* limit;
  } cases[] = {{one_convolution({1, 1, 1, 1024}, {}, 1024), "dram"},
               {one_convolution({1, 48, 48, 16}, {centred(9), centred(9)}, 32), "compute"},
               {one_convolution({1, 2, 2, 8}, {}, 8), "control"}};
  for (const auto& [graph, limit] : cases) {
    const ProfileRow row = profile_of(compile_for(graph, {kNpu})).rows.back();
    EXPECT_EQ(row.limited_by, limit);
    EXPECT_GE(row.counters[counter::kRunningCycles], row.counters[counter::kBoundCycles]);
  }
  // With DRAM out of the way, four streams of four bytes carry the weights.
  const ProfileRow row =
      profile_of(compile_for(cases[0].graph, {kNpu}, R"({"dram_bytes_per_cycle": 100})"))
          .rows.back();
  EXPECT_EQ(row.limited_by, "streams");
}

TEST(Schedule, TheBoundIsTheLargerOfComputeAndCompulsoryTraffic) {
  const auto bound = [](const Graph& graph) {
    return profile_of(compile_for(graph, {kNpu})).total[counter::kBoundCycles];
  };
  EXPECT_EQ(bound(one_convolution({1, 1, 1, 1024}, {}, 1024)),
            divide_up(1024 * 1024 + 4 * 1024 + 1024, 15));
  EXPECT_EQ(bound(one_convolution({1, 48, 48, 16}, {centred(9), centred(9)}, 32)),
            48 * 48 * 32 * 81 * 16 / (16 * 256));
}

}  // namespace
}  // namespace tegula::testing
