#include <filesystem>
#include <unistd.h>

#include "backends/opencl/choices/chooser.h"
#include "backends/opencl/tuning/tuner.h"
#include "base/file.h"
#include "base/text.h"
#include "support/backend_ways.h"
#include "support/graph_maker.h"

namespace tegula::testing {
namespace {

using Outcome = TunedLayer::Trial::Outcome;

class OpenClTuning : public ::testing::Test {
 protected:
  void SetUp() override {
    if (is_absent(kOpenCl)) GTEST_SKIP() << "there is no OpenCL device";
    setenv("TEGULA_CACHE_DIR", folder_.c_str(), 1);
    package_ = compile_for(graph_, {kOpenCl});
  }

  void TearDown() override {
    setenv("TEGULA_CACHE_DIR", "", 1);
    std::filesystem::remove_all(folder_);
  }

  // The results of the trials for which `spoils` holds count as wrong.
  Result<Tuning> tune(double seconds, const std::function<bool(int)>& spoils) const {
    const Graph& graph = package_.groups[0].graph;
    const auto values_of = [&](const std::vector<TensorId>& ids) {
      std::vector<Tensor> values;
      for (const TensorId id : ids)
        values.emplace_back(graph.tensors[id]).data =
            Bytes(id == graph.inputs[0] ? inputs_[0] : expected_[0]);
      return values;
    };
    int trial = 0;
    const auto is_right = [&](const Tensor& expected, const Tensor& actual) {
      return !spoils(trial++) && std::ranges::equal(expected.data.span(), actual.data.span());
    };
    return opencl::tune(
        {views_of(package_.groups[0]), values_of, is_right, seconds, [](int64_t, int64_t) {}});
  }

  static opencl::StoredChoices stored() {
    return opencl::read_choices(*must(opencl::chosen_device()));
  }

  const std::string folder_ = fmt::format("{}tegula tuning {}", ::testing::TempDir(), getpid());
  const Graph graph_ = one_convolution({1, 9, 9, 16}, {}, 24);
  const Buffers inputs_ = random_inputs(graph_, 0);
  const Buffers expected_ = run(compile_for(graph_, {kReference}), inputs_);
  Package package_;
};

TEST_F(OpenClTuning, KeepsOnlyARightKernelAndLaterLoadsUseIt) {
  const Tuning tuning = must(tune(1000, [](int trial) { return trial != 1; }));
  EXPECT_TRUE(tuning.is_complete);
  const TunedLayer& layer = tuning.layers.at(0);
  ASSERT_EQ(layer.chosen, 1);
  EXPECT_EQ(layer.trials[0].outcome, Outcome::kWrong);
  EXPECT_EQ(layer.macs, 81 * 16 * 24);
  ASSERT_EQ(stored().size(), 1);
  const auto [key, name] = *stored().begin();
  EXPECT_EQ(name, layer.trials[1].kernel);
  EXPECT_EQ(must(opencl::chooser_for(*must(opencl::chosen_device()), {}))({}, key).name({}), name);

  // Without the built kernels, a load shows which one it wants.
  const auto builds_in_a_run = [&] {
    const int64_t before = opencl::kernels_built();
    EXPECT_TRUE(same_bytes(run(package_, inputs_), expected_));
    return opencl::kernels_built() - before;
  };
  std::filesystem::rename(tuning.file, folder_ + "/choices");
  std::filesystem::remove_all(std::filesystem::path(tuning.file).parent_path());
  EXPECT_EQ(builds_in_a_run(), 1);
  std::filesystem::rename(folder_ + "/choices", tuning.file);
  EXPECT_EQ(builds_in_a_run(), 1);

  for (const std::string& damaged : {fmt::format("{:016x} no-such-kernel\n", key),
                                     fmt::format("{:016x}", key), std::string("\xff\0 \n", 4)}) {
    must(write_file(tuning.file, as_bytes(damaged)));
    EXPECT_EQ(builds_in_a_run(), 0);
  }
}

TEST_F(OpenClTuning, WithNoTimeItChecksTheDefaultsAndKeepsWhatWasFoundBefore) {
  const std::string file = must(tune(0, [](int) { return true; })).file;
  EXPECT_TRUE(stored().empty());
  const Tuning tuning = must(tune(0, [](int) { return false; }));
  EXPECT_FALSE(tuning.is_complete);
  EXPECT_EQ(tuning.layers.at(0).trials.size(), 1);
  EXPECT_GT(tuning.int8_peak, 0);

  const uint64_t key = stored().begin()->first;
  must(write_file(file,
                  as_bytes(fmt::format("{:x} product-2x4-by-16x1,floats\n1 team-of-1\n", key))));
  EXPECT_EQ(must(tune(0, [](int trial) { return trial == 0; })).layers.at(0).chosen, 1);
  EXPECT_EQ(stored(),
            (opencl::StoredChoices{{1, "team-of-1"}, {key, "product-2x4-by-16x1,floats"}}));

  setenv("TEGULA_CACHE_DIR", "", 1);
  EXPECT_THAT(error_of(tune(0, {})), HasSubstr("there is no cache"));
}

}  // namespace
}  // namespace tegula::testing
