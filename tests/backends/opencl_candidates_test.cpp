// Every candidate kernel, forced in turn, on layers that reach each of its paths.
// with_each_candidate.sh takes the names of these cases through the whole conformance suite.
#include "backends/opencl/choices/chooser.h"
#include "backends/opencl/choices/multiplication.h"
#include "base/text.h"
#include "support/backend_ways.h"
#include "support/graph_maker.h"
#include "support/tolerance.h"

namespace tegula::testing {
namespace {

using opencl::Family;
using opencl::Multiplication;

// The families do not affect each other, so one case forces a tiling of each.
std::vector<std::string> candidate_sets() {
  std::map<Family, std::vector<std::string>> names;
  for (const opencl::Tiling& tiling : opencl::all_tilings())
    names[tiling.family].push_back(tiling.name());
  std::vector<std::string> sets;
  for (size_t i = 0; i < names[Family::kProduct].size(); ++i) {
    std::vector<std::string> parts;
    for (const auto& [family, own] : names) parts.push_back(own[i % own.size()]);
    sets.push_back(join(parts, ","));
  }
  // Each multiplication takes the next tiling that fits any device.
  std::erase_if(names[Family::kProduct],
                [](const std::string& name) { return name.ends_with("images"); });
  for (size_t i = 0; i <= static_cast<size_t>(Multiplication::kVnni); ++i) {
    const std::string& tiling = names[Family::kProduct].rbegin()[i];
    sets.push_back(fmt::format("{},{}", tiling, name_of(static_cast<Multiplication>(i))));
  }
  sets.emplace_back("product-7x32-by-16x1,vnni-dot");
  sets.emplace_back("fixed-sizes");
  return sets;
}

Graph awkward_layers(DType type) {
  GraphMaker maker(1, type);
  const bool is_float = type == DType::kFloat32;
  const TensorId odd = maker.input({2, 7, 6, 6});
  const TensorId even = maker.input({1, 12, 11, 16});
  const TensorId sum = maker.add(maker.convolution(even, {centred(3), centred(1)}, 16), even);
  std::vector outputs = {
      // Depths that fill no word, and channels that fill no vector, in groups.
      maker.convolution(odd, {centred(3, 2), centred(2, 1, 2)}, 10, 2, {is_float ? 0 : -7}),
      maker.lookup(sum), maker.convolution(even, {centred(3), centred(3, 2)}, 16, 16),
      maker.convolution(odd, {centred(2), centred(3, 1, 2)}, 6, 6),
      maker.softmax(maker.input({3, 300}))};
  // Deeper than a float adds exactly, and wider than any panel.
  if (!is_float)
    outputs.push_back(
        maker.convolution(maker.input({1, 1, 2, 1040}), {}, 132, 1, {0, Rounding::kFloat32}));
  outputs.push_back(maker.matmul(maker.input({2, 5, 19}), maker.input({2, 7, 19})));
  return std::move(maker).build(outputs);
}

// More keys than a team has members, of which the first query sees none of the first 70.
Graph masked_attention() {
  constexpr int64_t kKeys = 75;
  GraphBuilder builder;
  const auto floats = [](Shape shape) {
    return Tensor{.type = DType::kFloat32, .shape = std::move(shape)};
  };
  const auto apply = [&](Primitive op, std::vector<TensorId> inputs) {
    return must(builder.add_node(std::move(op), std::move(inputs), floats({})));
  };
  std::vector<float> mask(5 * kKeys, 0.5F);
  std::fill_n(mask.begin(), 70, -INFINITY);
  Tensor bias = floats({5, kKeys});
  bias.data = Bytes(mask);
  const std::vector inputs = {must(builder.add_input(floats({1, 2, 5, 8}))),
                              must(builder.add_input(floats({1, 2, kKeys, 8}))),
                              must(builder.add_input(floats({1, 2, 18, kKeys}))),
                              must(builder.add_constant(bias))};
  builder.begin_layer("attention", "Attention");
  const TensorId queries = apply(Reshape{{2, 5, 8}}, {inputs[0]});
  const TensorId scores = apply(MatMul{}, {queries, apply(Reshape{{2, kKeys, 8}}, {inputs[1]})});
  const TensorId weights = apply(Softmax{}, {apply(Binary{}, {scores, inputs[3]})});
  const TensorId mixed = apply(MatMul{}, {weights, apply(Reshape{{2, 18, kKeys}}, {inputs[2]})});
  const TensorId result = apply(Reshape{{1, 2, 5, 18}}, {mixed});
  builder.add_composite(Attention{}, inputs, result);
  builder.begin_layer("best", "ArgMax");
  const TensorId best = must(builder.add_node(TopK{3}, {inputs[2]}, {.type = DType::kInt32}));
  return must(std::move(builder).build({result, best}));
}

class Candidates : public ::testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (is_absent(kOpenCl)) GTEST_SKIP() << "there is no OpenCL device";
    setenv("TEGULA_OPENCL_KERNELS", GetParam().c_str(), 1);
  }
  void TearDown() override { unsetenv("TEGULA_OPENCL_KERNELS"); }
};

TEST_P(Candidates, GiveTheResultsOfReference) {
  const opencl::DeviceInfo& device = *must(opencl::chosen_device());
  const opencl::Chooser chooser = must(opencl::chooser_for(device, Multiplication::kFloats));
  std::string chosen;
  for (const Family family : {Family::kProduct, Family::kDepthwise, Family::kRows})
    chosen += chooser({family}, 0).name({family}) + ",";
  for (const std::string& part : split(GetParam(), ',')) {
    const std::span all = opencl::all_tilings();
    const auto tiling = std::ranges::find(all, part, &opencl::Tiling::name);
    if (tiling != all.end() && !tiling->fits(device.limits))
      GTEST_SKIP() << part << " does not fit the device";
    ASSERT_THAT(chosen, HasSubstr(part + ","));
  }

  const Graph attention = masked_attention();
  ASSERT_EQ(attention.composites.size(), 1);
  for (const Graph& graph :
       {awkward_layers(DType::kInt8), awkward_layers(DType::kFloat32), attention}) {
    const Buffers inputs = random_inputs(graph, 0);
    EXPECT_TRUE(same_results(graph, run(compile_for(graph, {kOpenCl}), inputs),
                             run(compile_for(graph, {kReference}), inputs)));
  }
}

INSTANTIATE_TEST_SUITE_P(OpenCl, Candidates, ::testing::ValuesIn(candidate_sets()),
                         [](const auto& each) {
                           std::string name = join(split(each.param, ','), "__");
                           std::ranges::replace(name, '-', '_');
                           return name;
                         });

TEST(OpenClMultiplications, PassTheirProbe) {
  if (is_absent(kOpenCl)) GTEST_SKIP() << "there is no OpenCL device";
  using enum Multiplication;
  for (const Multiplication way : {kFloats, kPairs, kKhronos, kArm, kQualcomm, kNvidia, kVnni})
    EXPECT_TRUE(opencl::multiplies_exactly(*opencl::open_device(), way)) << name_of(way);
}

}  // namespace
}  // namespace tegula::testing
