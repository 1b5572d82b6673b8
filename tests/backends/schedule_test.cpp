// Emulated cycles are the same on every machine, so they can be held to figures.
#include "backends/npu/run/roofline.h"
#include "graph/copies.h"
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
  // Half of what it takes with each layer on its own; see docs/benchmarks.md.
  EXPECT_LE(total[counter::kRunningCycles], 824'000);
  EXPECT_LE(total[counter::kDramReadBytes] + total[counter::kDramWriteBytes], compulsory * 3 / 2);
  EXPECT_LT(1.5 * profile_of(compile_for(graph, {kNpu}, "npu2")).total.milliseconds,
            total.milliseconds);
}

Graph residual_block(int64_t size, bool is_depthwise) {
  GraphMaker make(1);
  const TensorId x =
      make.convolution(make.input({1, size, size, 32}), {centred(3), centred(3)}, 32);
  const TensorId wide = make.lookup(make.convolution(x, {}, 128));
  const TensorId filtered =
      make.convolution(wide, {centred(3), centred(3)}, 128, is_depthwise ? 128 : 1);
  const TensorId sum = make.add(x, make.convolution(filtered, {}, 32));
  return std::move(make).build({sum});
}

TEST(Schedule, FusedLayersNameTheirHostAndKeepTheirMacs) {
  for (const bool is_depthwise : {true, false}) {
    const Graph graph = residual_block(28, is_depthwise);
    const std::vector<ProfileRow> rows = profile_of(compile_for(graph, {kNpu})).rows;
    const std::span layers = std::span(rows).subspan(1);
    const std::vector<size_t> hosts = is_depthwise ? std::vector<size_t>{0, 1, 1, 1, 1, 1}
                                                   : std::vector<size_t>{0, 1, 1, 3, 4, 4};
    ASSERT_EQ(layers.size(), hosts.size());
    for (size_t i = 0; i < hosts.size(); ++i) {
      EXPECT_EQ(layers[i].fused_into, hosts[i] == i ? "" : layers[hosts[i]].name) << i;
      EXPECT_EQ(layers[i].counters[counter::kMacs], macs_by_layer(graph)[i]) << i;
    }
  }
}

// A profile's MACs leave out what cores throw away, but its energy does not.
TEST(Schedule, CoresMultiplyLittleThatTheModelDoesNotNeed) {
  const char* const counting = R"({"mac_picojoules": 1, "sram_byte_picojoules": 0,
                                   "dram_byte_picojoules": 0, "core_cycle_picojoules": 0})";
  const auto surplus = [&](const Graph& graph) {
    const Counters total = profile_of(compile_for(graph, {kNpu}, counting)).total;
    return static_cast<double>(total[counter::kEnergy]) /
           static_cast<double>(total[counter::kMacs]);
  };
  EXPECT_EQ(surplus(one_convolution({1, 28, 28, 64}, {}, 96)), 1);
  // Rows of 28 pixels are padded to 32, and each column of 7 rows expands 2 of its neighbours'.
  for (const bool is_depthwise : {true, false}) {
    EXPECT_GE(surplus(residual_block(28, is_depthwise)), 1);
    EXPECT_LE(surplus(residual_block(28, is_depthwise)), 32.0 / 28 * 9 / 7);
  }
}

TEST(Schedule, WeightsThatFit4BitsMoveHalfTheBytes) {
  const auto dram_bytes = [](const Graph& graph) {
    const Buffers inputs = random_inputs(graph, 0);
    const Package package = compile_for(graph, {kNpu});
    EXPECT_TRUE(same_bytes(run(package, inputs), run(compile_for(graph, {kCpu}), inputs)));
    return static_cast<double>(profile_of(package).total[counter::kDramReadBytes]);
  };
  const auto narrowed = [](Graph graph) {
    for (const Node& node : graph.nodes) {
      if (!std::holds_alternative<Convolution>(node.op)) continue;
      Tensor& weights = graph.tensors[node.inputs[1]];
      Buffer bytes;
      for (const int8_t weight : weights.data.as<int8_t>()) bytes.push_back(weight >> 4);
      weights.data = Bytes(std::move(bytes));
    }
    return graph;
  };
  const Graph dense = one_convolution({1, 3, 3, 1021}, {centred(3), centred(3)}, 203);
  EXPECT_NEAR(dram_bytes(narrowed(dense)) / dram_bytes(dense), 0.5, 0.03);
  for (const Graph& graph : {residual_block(14, true), one_convolution({1, 9, 9, 60}, {}, 150, 3)})
    EXPECT_LT(dram_bytes(narrowed(graph)), dram_bytes(graph));
}

TEST(Schedule, MoreHardwareIsNotSlower) {
  const Graph graph = residual_block(72, true);
  const auto cycles = [&](int columns, int kib, int bandwidth) {
    const std::string target =
        fmt::format(R"({{"columns": {}, "memory_tile_bytes": {}, "dram_bytes_per_cycle": {}}})",
                    columns, kib << 10, bandwidth);
    return static_cast<double>(
        profile_of(compile_for(graph, {kNpu}, target.c_str())).total[counter::kRunningCycles]);
  };
  for (const int columns : {1, 2, 4}) {
    const double own = 1.01 * cycles(columns, 128, 8);
    EXPECT_LT(cycles(2 * columns, 128, 8), own);
    EXPECT_LT(cycles(columns, 2048, 8), own);
    EXPECT_LT(cycles(columns, 128, 16), own);
  }
}

TEST(Schedule, PlanesPastADescriptorsStepAreTransposedInFewInstructions) {
  const char* const target = R"({"shim_step_bits": 15})";
  for (const auto& [shape, order] : {std::pair<Shape, Shape>{{2, 6, 401, 350}, {0, 2, 3, 1}},
                                     {{2, 401, 350, 6}, {0, 3, 1, 2}}}) {
    GraphMaker make(1);
    const TensorId moved = make.move(*transposition(shape, order), {make.input(shape)});
    const Graph graph = std::move(make).build({moved});
    const Buffers inputs = random_inputs(graph, 0);
    const Package package = compile_for(graph, {kNpu}, target);
    EXPECT_TRUE(same_bytes(run(package, inputs), run(compile_for(graph, {kCpu}), inputs)));
    const auto size = [](const Package& own) {
      return own.groups[0].partitions[0].blobs[1].size();
    };
    EXPECT_LT(size(package), 2 * size(compile_for(graph, {kNpu})));
  }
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
  EXPECT_LT(slowdown(one_convolution({1, 48, 48, 16}, {centred(9), centred(9)}, 32)), 1.2);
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
