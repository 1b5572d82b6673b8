// tests/oracle/make_awkward_models.py writes the models. Each result follows by hand from its
// graph.
#include "base/file.h"
#include "compiler/source.h"
#include "package_file/format.h"
#include "support/tolerance.h"

namespace tegula::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::FloatNear;
using ::testing::Pointwise;
using Floats = std::vector<float>;

Result<Package> open_awkward(const std::string& name, const CompileRequest& request = {}) {
  return package_from(must(read_file(source_path("tests/data/awkward/" + name))), request);
}

Buffer bytes_of(const Floats& values) {
  Buffer bytes;
  for (const float value : values) append_bytes(bytes, value);
  return bytes;
}

Floats result_of(const Package& package, const Floats& input) {
  return floats_in(run(package, {bytes_of(input)})[0]);
}

const Tensor& input_of(const Package& package) {
  const Graph& graph = package.groups[0].graph;
  return graph.tensors[graph.inputs[0]];
}

const Tensor& output_of(const Package& package) {
  const Graph& graph = package.groups[0].graph;
  return graph.tensors[graph.outputs[0]];
}

CompileRequest with_shape(const char* text) { return {.shapes = {must(parse_shapes(text))}}; }

TEST(FreeDimensions, ABatchIsOneUnlessAskedFor) {
  EXPECT_THAT(output_of(must(open_awkward("free_batch.tflite"))).shape, ElementsAre(1, 2));
  EXPECT_THAT(result_of(must(open_awkward("free_batch.tflite", with_shape("2x2"))), {1, 2, 3, 4}),
              ElementsAre(2, 4, 6, 8));
}

TEST(FreeDimensions, AStoredSizeIsUsed) {
  EXPECT_THAT(output_of(must(open_awkward("stored_size.tflite"))).shape, ElementsAre(1, 4, 5, 3));
}

TEST(FreeDimensions, AnyOtherAsksForAShape) {
  EXPECT_THAT(error_of(open_awkward("free_size.tflite")), HasSubstr("--shape x=1x?x?x3"));
  const Package package = must(open_awkward("free_size.tflite", with_shape("picture=1x6x7x3")));
  EXPECT_THAT(output_of(package).shape, ElementsAre(1, 6, 7, 3));
  EXPECT_EQ(output_of(package).alias, "doubled");
}

TEST(FreeDimensions, ShapeArithmeticIsFolded) {
  const Package package = must(open_awkward("flattening.tflite", with_shape("5x2x3")));
  EXPECT_THAT(output_of(package).shape, ElementsAre(5, 6));
  EXPECT_THAT(layers_with_nodes(package.groups[0].graph), ElementsAre(false, false, false, true));
}

TEST(Unsupported, AllAreListedWithTheirVersionsAndACut) {
  EXPECT_THAT(error_of(open_awkward("flex.tflite")),
              AllOf(HasSubstr("UNIQUE (version 7), custom operator FlexCombinedNonMaxSuppression"),
                    HasSubstr("--outputs 'scores'")));
  EXPECT_THAT(error_of(open_awkward("future_operator.tflite")),
              HasSubstr("operator code 999 (version 2)"));
  EXPECT_THAT(error_of(open_awkward("ethos_u.tflite")), HasSubstr("ethos-u"));
}

TEST(Outputs, CutAGraphShortWithTheInputsThatOnlyTheRestRead) {
  const Package package = must(open_awkward("flex.tflite", {.outputs = {"scores"}}));
  EXPECT_EQ(package.groups[0].graph.inputs.size(), 1);
  EXPECT_THAT(result_of(package, {-1, 2, -3, 4}), ElementsAre(0, 2, 0, 4));
  EXPECT_THAT(error_of(open_awkward("flex.tflite", {.outputs = {"score"}})),
              HasSubstr("no tensor 'score'"));
}

TEST(Wrappers, RunAsTheyAre) {
  EXPECT_THAT(result_of(must(open_awkward("float_wrapped.tflite")), {-1, 0.3F, 1.1F, 500}),
              ElementsAre(0, 0.5, 1, 62));
  EXPECT_THAT(run(must(open_awkward("uint8_wrapped.tflite")), {{0, 131, 140, 255}})[0],
              ElementsAre(131, 131, 140, 255));
}

TEST(Wrappers, AreStrippedOnRequest) {
  for (const char* name : {"float_wrapped.tflite", "uint8_wrapped.tflite"}) {
    const Package package = must(open_awkward(name, {.wants_int8_io = true}));
    for (const Tensor* tensor : {&input_of(package), &output_of(package)}) {
      EXPECT_EQ(tensor->type, DType::kInt8);
      EXPECT_EQ(tensor->scale, 0.5);
      EXPECT_EQ(tensor->zero_point, 3);
    }
    EXPECT_EQ(input_of(package).name + output_of(package).name, "xy");
    EXPECT_THAT(run(package, {{0x80, 0, 4, 127}})[0], ElementsAre(3, 3, 4, 127));
  }
}

TEST(Variables, LiveInTheContextUntilItIsReset) {
  const Package package = must(open_awkward("running_sum.tflite"));
  const auto context =
      context_for(must(read_package(Bytes(must(write_package(package))))), {bytes_of({2})});
  const auto step = [&] {
    must(context->run({}));
    return floats_in(outputs_of(*context)[0])[0];
  };
  EXPECT_EQ(step(), 12);
  EXPECT_EQ(step(), 14);
  EXPECT_THAT(result_of(package, {1}), ElementsAre(11));
  must(context->reset_state());
  EXPECT_EQ(step(), 12);
}

TEST(Branches, OfAFixedProgramMustFollowFromConstants) {
  EXPECT_THAT(result_of(must(open_awkward("fixed_branch.tflite")), {2, -3}), ElementsAre(4, 9));
  EXPECT_THAT(error_of(open_awkward("computed_branch.tflite")),
              HasSubstr("'condition' depends on the data"));
}

TEST(Composites, RunTheirDecomposition) {
  EXPECT_THAT(result_of(must(open_awkward("composite.tflite")), {2, -3}), ElementsAre(4, 9));
}

TEST(Circle, HasNormalizationsOfItsOwn) {
  // Each channel has variance 1, and the row a mean square of 13; epsilon is 3.
  EXPECT_THAT(result_of(must(open_awkward("instance_norm.circle")), {1, 7, 3, 5}),
              Pointwise(FloatNear(1e-5F), Floats{0, 1, 2, -3}));
  EXPECT_THAT(result_of(must(open_awkward("rms_norm.circle")), {1, -5}),
              Pointwise(FloatNear(1e-5F), Floats{0.5, -5}));
}

TEST(Numerics, AreRecordedInThePackage) {
  const Bytes file(must(
      write_package(must(open_awkward("float_wrapped.tflite", {.numerics = Numerics::kTflm})))));
  EXPECT_EQ(must(package_from(file, {})).groups[0].graph.numerics, Numerics::kTflm);
  EXPECT_THAT(error_of(package_from(file, {.numerics = Numerics::kLitert})),
              HasSubstr("has tflm numerics"));
}

}  // namespace
}  // namespace tegula::testing
