#include <numeric>

#include "api/fixture.h"

namespace tegula::testing {
namespace {

TEST(FlexibleContext, FollowsTheShapesOfEachRun) {
  Context context(load(sum_with_free_sizes()));
  // More sizes than are kept, and then the first again.
  for (int64_t step = 0; step < 300; ++step) {
    const std::vector<int64_t> shape = {step % 3, step % 290};
    std::vector<float> values(shape[0] * shape[1]);
    std::iota(values.begin(), values.end(), 1.0F);
    for (const int32_t input : {0, 1}) {
      context.set_shape(input, shape);
      context.write(input, values);
    }
    context.run();
    const tg_tensor_info sum = context.tensor(TG_OUTPUT, 0);
    ASSERT_EQ(std::vector(sum.shape, sum.shape + sum.rank), shape);
    context.read(0, values);
    for (size_t i = 0; i < values.size(); ++i) ASSERT_EQ(values[i], 2 * (i + 1));
  }
}

TEST(FlexibleContext, MistakesAreNamedAndLeaveItWorking) {
  Context context(load(sum_with_free_sizes()));
  const auto set = [&](int32_t input, std::vector<int64_t> shape) {
    return tg_context_set_shape(context.handle(), input, shape.data(),
                                static_cast<int32_t>(shape.size()));
  };
  EXPECT_THAT(tg_context_run(context.handle(), nullptr), FailsWith(TG_WRONG_ORDER, "'x0'"));
  EXPECT_THAT(set(0, {2}), FailsWith(TG_BAD_ARGUMENT, "'x0'"));
  EXPECT_THAT(set(0, {2, -1}), FailsWith(TG_BAD_ARGUMENT, "'x0'"));
  EXPECT_THAT(set(0, {INT32_MAX, INT32_MAX}), FailsWith(TG_BAD_ARGUMENT, "'x0'"));
  EXPECT_THAT(set(2, {1, 1}), FailsWith(TG_BAD_ARGUMENT, "2"));
  const auto run_with = [&](int64_t length) {
    for (const int32_t input : {0, 1}) {
      context.set_shape(input, {1, input == 0 ? 2 : length});
      context.write(input, std::vector<float>(input == 0 ? 2 : length, 1));
    }
    return tg_context_run(context.handle(), nullptr);
  };
  EXPECT_NE(run_with(3), TG_OK);
  EXPECT_EQ(run_with(2), TG_OK);
}

TEST(FlexibleContext, AFixedModelHasNone) {
  Context context(load(demo_package("cpu")));
  const int64_t size = 1;
  EXPECT_THAT(tg_context_set_shape(context.handle(), 0, &size, 1),
              FailsWith(TG_BAD_ARGUMENT, "flexible"));
}

}  // namespace
}  // namespace tegula::testing
