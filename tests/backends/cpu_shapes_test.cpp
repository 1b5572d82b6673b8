// The shapes for which `cpu` has a method of their own, each beside the reference.
#include "backends/cpu/bands.h"
#include "backends/cpu/convolution/regions.h"
#include "backends/cpu/convolution/winograd.h"
#include "backends/cpu/row_products.h"
#include "support/as_reference.h"
#include "support/graph_maker.h"

namespace tegula::testing {
namespace {

constexpr std::array kMapTypes = {DType::kInt8, DType::kFloat32, DType::kInt16};

// Calls `build(maker, random, seed)`, which gives the output of a graph to compare.
template <typename Build, typename Check>
void for_seeds(int count, std::span<const DType> types, Build build, Check check) {
  for (int seed = 0; seed < count * sweep_factor(); ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    GraphMaker maker(seed, types[seed % types.size()]);
    const TensorId output = build(maker, random, seed);
    const Graph graph = std::move(maker).build({output});
    check(graph);
    expect_as_reference(graph, random_inputs(graph, seed));
  }
}

template <typename Build>
void for_seeds(int count, std::span<const DType> types, Build build) {
  for_seeds(count, types, build, [](const Graph& /*graph*/) {});
}

auto is_chosen_by(bool (*suits)(const Convolution&, const Graph&, const Node&)) {
  return [suits](const Graph& graph) {
    EXPECT_TRUE(suits(std::get<Convolution>(graph.nodes[0].op), graph, graph.nodes[0]));
  };
}

TEST(CpuShapes, WinogradTilesOfBothSizesEndAnywhere) {
  const auto build = [](GraphMaker& maker, std::mt19937& random, int seed) {
    const auto side = [&] {
      return seed % 2 == 0 ? between(random, 22, 31) : between(random, 10, 13);
    };
    const WindowAxis axis = seed % 3 == 0 ? WindowAxis{3} : centred(3);
    const TensorId x =
        maker.input({between(random, 1, 2), side(), side(), between(random, 16, 37)});
    return maker.convolution(x, {axis, centred(3)}, between(random, 16, 90));
  };
  for_seeds(8, std::array{DType::kFloat32}, build, is_chosen_by(cpu::suits_winograd));
}

TEST(CpuShapes, DilatedTapsThatFallOnPaddingAreSkipped) {
  const auto build = [](GraphMaker& maker, std::mt19937& random, int /*seed*/) {
    const auto axis = [&] { return centred(3, 1, between(random, 9, 24)); };
    const TensorId x =
        maker.input({between(random, 1, 2), between(random, 14, 20), between(random, 14, 20), 32});
    return maker.convolution(x, {axis(), axis()}, between(random, 17, 70));
  };
  for_seeds(8, std::array{DType::kFloat32}, build, is_chosen_by(cpu::suits_regions));
}

TEST(CpuShapes, NarrowGroupsAreMerged) {
  for_seeds(24, kMapTypes, [](GraphMaker& maker, std::mt19937& random, int seed) {
    const int64_t groups = between(random, 2, 12);
    const int64_t depth = seed % 2 == 0 ? 8 : between(random, 2, 5);
    const TensorId x =
        maker.input({1, between(random, 3, 9), between(random, 3, 9), groups * depth});
    return maker.convolution(x, {centred(3), centred(3)}, groups * between(random, 1, 8), groups);
  });
}

TEST(CpuShapes, FloatsBeyond32BitsWrapToBytes) {
  const std::vector<float> floats = {300.9F, -1.5F,    0x1p31F - 128, 0x1p31F, -0x1p31F - 256,
                                     3e9F,   INFINITY, -INFINITY,     NAN};
  GraphBuilder builder;
  builder.begin_layer("cast", "CAST");
  const TensorId x =
      must(builder.add_input({.type = DType::kFloat32, .shape = {std::ssize(floats)}}));
  const TensorId y =
      must(builder.add_node(Convert{Convert::Kind::kCast}, {x}, {.type = DType::kUInt8}));
  Buffer input(floats.size() * sizeof(float));
  std::memcpy(input.data(), floats.data(), input.size());
  EXPECT_EQ(run(compile_for(must(std::move(builder).build({y})), {kCpu}), {input})[0],
            (Buffer{44, 255, 128, 0, 0, 0, 0, 0, 0}));
}

TEST(CpuShapes, LargeWeightsComeInPieces) {
  for_seeds(6, kMapTypes, [](GraphMaker& maker, std::mt19937& random, int /*seed*/) {
    const TensorId x = maker.input({1, 1, between(random, 1, 20), between(random, 300, 400)});
    return maker.convolution(x, {}, between(random, 260, 400));
  });
}

TEST(CpuShapes, DepthwiseWindowsOfSevenAreRightAtEveryEdge) {
  for_seeds(20, std::array{DType::kFloat32}, [](GraphMaker& maker, std::mt19937& random, int) {
    const auto axis = [&] {
      return WindowAxis{.size = 7, .before = between(random, 3, 6), .after = between(random, 3, 6)};
    };
    const int64_t channels = between(random, 16, 50);
    const TensorId x = maker.input({1, between(random, 1, 12), between(random, 1, 18), channels});
    return maker.convolution(x, {axis(), axis()}, channels, channels);
  });
}

TEST(CpuShapes, PoolsOfFewChannelsOrLargeWindows) {
  for_seeds(90, kMapTypes, [](GraphMaker& maker, std::mt19937& random, int seed) {
    const auto axis = [&] {
      const int64_t size = between(random, 1, 9);
      return WindowAxis{.size = size,
                        .stride = between(random, 1, 3),
                        .before = between(random, 0, size / 2),
                        .after = between(random, 0, size / 2)};
    };
    const int64_t channels = seed % 5 == 0 ? between(random, 16, 70) : between(random, 1, 5);
    const TensorId x = maker.input(
        {between(random, 1, 2), between(random, 9, 14), between(random, 30, 70), channels});
    return maker.pool(x, seed % 2 == 0 ? Pool::Kind::kMax : Pool::Kind::kAverage, {axis(), axis()});
  });
}

TEST(CpuShapes, AxesMoveInEveryOrder) {
  for_seeds(120, kMapTypes, [](GraphMaker& maker, std::mt19937& random, int /*seed*/) {
    Shape shape = {between(random, 1, 3), between(random, 1, 5), between(random, 14, 70),
                   between(random, 14, 70)};
    Shape order = {0, 1, 2, 3};
    std::ranges::shuffle(shape, random);
    std::ranges::shuffle(order, random);
    return maker.move(must(transposition(shape, order)), {maker.input(shape)});
  });
}

TEST(CpuShapes, WorkersShareThePixelsOfAFewPlanes) {
  for_seeds(9, kMapTypes, [](GraphMaker& maker, std::mt19937& random, int /*seed*/) {
    const Shape shape = {1, between(random, 190, 210), between(random, 190, 210),
                         between(random, 2, 4)};
    return maker.move(must(transposition(shape, {0, 3, 1, 2})), {maker.input(shape)});
  });
}

TEST(CpuShapes, AnyAxisRepeats) {
  for_seeds(60, kMapTypes, [](GraphMaker& maker, std::mt19937& random, int /*seed*/) {
    Shape from, to, steps;
    for (int axis = 0; axis < 3; ++axis) {
      to.push_back(between(random, 2, 40));
      steps.push_back(between(random, 0, 1));
      from.push_back(steps.back() == 0 ? 1 : to.back());
    }
    const StridedCopy repeat{to, {0, 1, 2}, {{Shape(3), Shape(3), to, steps}}};
    return maker.move(repeat, {maker.input(from)});
  });
}

TEST(CpuShapes, ProductsOfOneRowOrOfBytes) {
  for_seeds(24, kMapTypes, [](GraphMaker& maker, std::mt19937& random, int seed) {
    const int64_t batch = between(random, 1, 3);
    const int64_t depth = seed % 2 == 0 ? 8 * between(random, 1, 9) : between(random, 1, 90);
    const TensorId left = maker.input({batch, seed % 4 < 2 ? 1 : between(random, 2, 70), depth});
    return maker.matmul(left, maker.input({batch, between(random, 1, 90), depth}));
  });
}

TEST(CpuShapes, OneRowNeedsNoTransposedMatrix) {
  const auto build = [](GraphMaker& maker, std::mt19937& random, int /*seed*/) {
    const Shape shape = {between(random, 1, 5), between(random, 2, 90), between(random, 2, 300)};
    const TensorId row = maker.input({shape[0], 1, shape[1]});
    const TensorId matrix = maker.lookup(maker.input(shape));
    return maker.matmul(row, maker.move(must(transposition(shape, {0, 2, 1})), {matrix}));
  };
  for_seeds(12, std::array{DType::kFloat32}, build, [](const Graph& graph) {
    EXPECT_EQ(cpu::row_products(views_of(compile_for(graph, {kCpu}).groups[0])[0]).size(), 1);
  });
}

TEST(CpuShapes, ShortRowsAreReducedAlongAndAcross) {
  for_seeds(48, kMapTypes, [](GraphMaker& maker, std::mt19937& random, int seed) {
    const TensorId x = maker.input({between(random, 60, 300), between(random, 2, 6)});
    return maker.reduce(seed / 2 % 2 == 0 ? Reduce::Kind::kMax : Reduce::Kind::kMin, x, {seed % 2});
  });
}

TEST(CpuShapes, ElementsGoThroughSeveralLayersInBands) {
  const auto build = [](GraphMaker& maker, std::mt19937& random, int seed) {
    const Shape shape = {1, between(random, 100, 110), 101, seed % 2 == 0 ? 112 : 28};
    const TensorId input = maker.input(shape);
    TensorId x = seed % 4 < 2 ? maker.add(input, maker.input(shape))
                              : maker.convolution(maker.input({1, shape[1], 101, 3}), {}, shape[3]);
    x = maker.binary(Binary::Kind::kMultiply, x, maker.constant({shape[3]}));
    return maker.binary(Binary::Kind::kSubtract, input, x);
  };
  for_seeds(4, std::span(kMapTypes).first(2), build, [](const Graph& graph) {
    EXPECT_FALSE(cpu::banded_runs(views_of(compile_for(graph, {kCpu}).groups[0])[0]).empty());
  });
}

TEST(CpuShapes, TheBestValueIsFoundAlongAnyAxis) {
  for (int seed = 0; seed < 48; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    GraphBuilder builder;
    builder.begin_layer("best", "ARG_MAX");
    const DType type = kMapTypes[seed % 2];
    const Shape shape = {between(random, 2, 9), between(random, 2, 40), between(random, 2, 70)};
    const TopK best{seed / 2 % 3, 1, seed / 6 % 2 == 0, seed / 12 % 2 == 0};
    const TensorId x = must(builder.add_input({.type = type, .shape = shape}));
    const TensorId y = must(builder.add_node(best, {x}, {.type = DType::kInt32}));
    const Graph graph = must(std::move(builder).build({y}));
    Buffers inputs = random_inputs(graph, seed);
    // A float of all ones is NaN.
    for (size_t at = 0; at + 4 <= inputs[0].size(); at += 4 * between(random, 1, 30))
      std::fill_n(&inputs[0][at], 4, 0xFF);
    expect_as_reference(graph, inputs);
  }
}

TEST(CpuShapes, EveryFloat16IsWidenedAndItsNeighboursAreNarrowed) {
  constexpr int64_t kCount = (1 << 16) - 3;
  GraphBuilder builder;
  builder.begin_layer("cast", "CAST");
  const Tensor half{.type = DType::kFloat16, .shape = {kCount}};
  const Tensor real{.type = DType::kFloat32, .shape = {kCount}};
  const TensorId halves = must(builder.add_input(half));
  const TensorId floats = must(builder.add_input(real));
  const std::vector outputs = {
      must(builder.add_node(Recode{}, {halves}, real)),
      must(builder.add_node(Recode{}, {floats}, half)),
      must(builder.add_node(Unary{Unary::Kind::kRoundToFloat16}, {floats}, real))};
  const Graph graph = must(std::move(builder).build(outputs));
  Buffers inputs(2);
  for (int i = 0; i < kCount; ++i) {
    const auto low = static_cast<uint8_t>(i);
    const auto high = static_cast<uint8_t>(i >> 8);
    const auto tie = static_cast<uint8_t>(i % 7 << 4);
    inputs[0].insert(inputs[0].end(), {low, high});
    inputs[1].insert(inputs[1].end(), {static_cast<uint8_t>(i % 3 / 2), tie, low, high});
  }
  const Buffers expected = run(compile_for(graph, {kReference}), inputs);
  EXPECT_TRUE(same_bytes(run(compile_for(graph, {kCpu}), inputs, 2), expected));
}

}  // namespace
}  // namespace tegula::testing
