// What the NPU's compiler does within a convolution, or in a cheaper form, must change no byte.
#include <cmath>

#include "backends/npu/compile/byte_map.h"
#include "backends/npu/run/roofline.h"
#include "support/graph_maker.h"
#include "support/harness.h"

namespace tegula::testing {
namespace {

std::vector<ProfileRow> exact_layers(const Graph& graph, const char* target = "npu1") {
  const Buffers inputs = random_inputs(graph, 0);
  const Package package = compile_for(graph, {kNpu}, target);
  EXPECT_TRUE(same_bytes(run(package, inputs), run(compile_for(graph, {kReference}), inputs)));
  std::vector<ProfileRow> rows = profile_of(package).rows;
  rows.erase(rows.begin());  // The set-up.
  return rows;
}

template <typename Function>
npu::ByteTable table_of(const Function& function) {
  npu::ByteTable table{};
  for (int x = -128; x < 128; ++x)
    table[x & 0xFF] = static_cast<int>(std::clamp(std::nearbyint(function(x)), -128.0, 127.0));
  return table;
}

TEST(NpuFolding, AChangeOfScaleIsComputedAndACurveIsLookedUp) {
  const auto cycles = [](const npu::ByteTable& table, bool follows_convolution) {
    GraphMaker make(1);
    const TensorId x = make.input({1, 40, 40, 32});
    const TensorId y = make.lookup(follows_convolution ? make.convolution(x, {}, 32) : x);
    Graph graph = std::move(make).build({y});
    graph.tensors[graph.nodes.back().inputs[1]].data = Bytes(Buffer(table.begin(), table.end()));
    return exact_layers(graph)[0].counters[counter::kRunningCycles];
  };
  const npu::ByteTable curve = table_of([](int x) { return x * x / 128.0; });
  EXPECT_TRUE(npu::ByteMap(curve).needs_table());
  for (const double slope : {0.0, 0.013, 0.37, 1.0, 1.73, -0.81, 19.4}) {
    const npu::ByteTable line =
        table_of([&](int x) { return std::max(slope * (x - 7) + 3, -90.0); });
    EXPECT_FALSE(npu::ByteMap(line).needs_table()) << slope;
    for (const bool is_fused : {false, true})
      EXPECT_LT(cycles(line, is_fused), cycles(curve, is_fused)) << slope;

    npu::ByteTable dented = line;
    dented[9] ^= 4;
    EXPECT_TRUE(npu::ByteMap(dented).needs_table()) << slope;
  }
}

Graph reader_of_three_parts(int reader, int64_t last_channels) {
  GraphMaker make(reader);
  const std::vector<Shape> shapes = {{2, 19, 23, 8}, {2, 19, 23, 300}, {2, 19, 23, last_channels}};
  const TensorId all =
      make.move(must(concatenation(shapes, 3)),
                {make.input(shapes[0]), make.input(shapes[1]), make.input(shapes[2])});
  const int64_t channels = make.shape(all)[3];
  const Window window{centred(3, 2), centred(3)};
  const TensorId y = reader == 0   ? make.convolution(all, {}, 20)
                     : reader == 1 ? make.convolution(all, window, 12)
                     : reader == 2 ? make.convolution(all, window, channels, channels)
                     : reader == 3 ? make.convolution(all, {}, 34, 2)
                                   : make.pool(all, Pool::Kind::kMax, window);
  return std::move(make).build({y});
}

TEST(NpuFolding, AConvolutionOrAPoolLoadsThePartsOfAConcatenation) {
  for (const char* target : {"npu1", R"({"columns": 2, "memory_tile_bytes": 32768})"}) {
    for (int reader = 0; reader < 5; ++reader) {
      const std::vector<ProfileRow> rows = exact_layers(reader_of_three_parts(reader, 24), target);
      EXPECT_EQ(rows[0].fused_into, rows[1].name) << reader;
      EXPECT_EQ(rows[0].counters[counter::kRunningCycles], 0) << reader;
      // A part that does not fill its last word is padded first, which is all that the copy does.
      EXPECT_LT(exact_layers(reader_of_three_parts(reader, 22), target)[0]
                    .counters[counter::kDramReadBytes],
                2 * 19 * 23 * 100)
          << reader;
    }
  }
}

TEST(NpuFolding, ASliceIsLoadedOnlyInWholeWordsAndBursts) {
  const auto is_fused = [](int64_t channels, int64_t first, int64_t count) {
    GraphMaker make(1);
    const Shape shape = {1, 9, 11, channels};
    const TensorId part = make.move(slice(shape, 3, first, count), {make.input(shape)});
    const TensorId y = make.convolution(part, {centred(3), centred(3)}, 16);
    return !exact_layers(std::move(make).build({y}))[0].fused_into.empty();
  };
  EXPECT_TRUE(is_fused(512, 128, 255));
  EXPECT_FALSE(is_fused(512, 130, 256));
  EXPECT_FALSE(is_fused(32, 16, 16));
}

TEST(NpuFolding, TheTranspositionsAroundAttentionCancel) {
  for (const DType type : {DType::kInt8, DType::kInt16}) {
    GraphMaker make(3, type);
    const auto moved = [&](TensorId x, const Shape& axes) {
      return make.move(must(transposition(make.shape(x), axes)), {x});
    };
    const TensorId queries = moved(make.input({21, 3, 16}), {1, 0, 2});
    const TensorId scores = make.matmul(queries, make.input({3, 21, 16}));
    const TensorId weights = make.lookup(type == DType::kInt8 ? make.softmax(scores) : scores);
    const TensorId mixed = moved(make.matmul(weights, make.input({3, 16, 21})), {1, 0, 2});
    const std::vector<ProfileRow> rows = exact_layers(std::move(make).build({mixed}));
    EXPECT_EQ(rows.front().counters[counter::kRunningCycles], 0);
    EXPECT_EQ(rows.back().counters[counter::kRunningCycles], 0);
  }
}

TEST(NpuFolding, AnyTwoTranspositionsAroundATableKeepTheirResults) {
  Shape first = {0, 1, 2, 3};
  do {
    GraphMaker make(4);
    Shape second = {first[1], first[0], first[2], first[3]};
    const Shape shape = {5, first[0] % 2 == 0 ? 1 : 5, 3, 6};
    const TensorId a = make.move(must(transposition(shape, first)), {make.input(shape)});
    const TensorId b = make.softmax(make.lookup(a));
    const TensorId c = make.move(must(transposition(make.shape(b), second)), {b});
    exact_layers(std::move(make).build(first[1] % 2 == 0 ? std::vector{c} : std::vector{a, c}));
  } while (std::ranges::next_permutation(first).found);
}

TEST(NpuFolding, AStridedWindowOverAPictureTakesSeveralPixelsAsOne) {
  for (const WindowAxis x :
       {centred(7, 2), centred(3, 2), WindowAxis{3, 2, 1, 0, 1}, centred(5, 3), WindowAxis{4, 4},
        WindowAxis{11, 4, 1, 2, 0}, WindowAxis{3, 2, 1, 4, 3}}) {
    for (const int64_t channels : {1, 3, 4}) {
      GraphMaker make(2);
      const TensorId y = make.convolution(make.input({2, 9, 24, channels}), {centred(3, 2), x}, 10,
                                          1, {channels == 3 ? -5 : 0});
      const Graph graph = std::move(make).build({y});
      EXPECT_EQ(exact_layers(graph)[0].counters[counter::kMacs], macs_by_layer(graph)[0]);
    }
  }
  // An odd width cannot be taken in pairs.
  const auto cycles = [](int64_t width) {
    const Graph graph = one_convolution({1, 96, width, 4}, {centred(7, 2), centred(7, 2)}, 64);
    return static_cast<double>(exact_layers(graph)[0].counters[counter::kRunningCycles]);
  };
  EXPECT_LT(cycles(128), 0.85 * cycles(127));
}

}  // namespace
}  // namespace tegula::testing
