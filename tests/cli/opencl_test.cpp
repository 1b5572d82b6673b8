#include "backends/opencl/opencl.h"

#include "cli/fixture.h"

namespace tegula::testing {
namespace {

class OpenClCli : public Cli {
 protected:
  void TearDown() override {
    unsetenv("TEGULA_OPENCL_LIBRARY");
    unsetenv("TEGULA_OPENCL_KERNELS");
    setenv("TEGULA_CACHE_DIR", "", 1);
    Cli::TearDown();
  }

  static void remove_opencl() { setenv("TEGULA_OPENCL_LIBRARY", "libAbsent.so", 1); }

  void expect_fallback(const std::string& model) const {
    output_of("run " + model + " -i in.npy -o out.d");
    EXPECT_EQ(content("out.d/output_0.npy"), expected_);
    EXPECT_THAT(
        content("err"),
        HasSubstr("note: opencl: OpenCL is not installed, since libAbsent.so cannot be loaded"));
  }
};

TEST_F(OpenClCli, WithoutOpenClAModelFallsBackWithANote) {
  remove_opencl();
  EXPECT_THAT(output_of("devices"), HasSubstr("opencl is absent: OpenCL is not installed"));
  expect_fallback("model --backends opencl,cpu");
  EXPECT_EQ(tegula("run model --backends opencl -i in.npy"), 1);
  EXPECT_THAT(content("err"), HasSubstr("add cpu to --backends"));
  EXPECT_EQ(tegula("tune model"), 1);
  EXPECT_THAT(content("err"), HasSubstr("OpenCL is not installed"));
}

TEST_F(OpenClCli, APackageFallsBackOnAMachineWithoutIt) {
  if (!opencl::chosen_device()) GTEST_SKIP() << "there is no OpenCL device";
  EXPECT_EQ(json_of("compile model --backends opencl,cpu -o model.tgl")["layers"][0]["backend"],
            "opencl");
  remove_opencl();
  expect_fallback("model.tgl");
}

TEST_F(OpenClCli, ATunedModelKeepsItsBytes) {
  if (!opencl::chosen_device()) GTEST_SKIP() << "there is no OpenCL device";
  setenv("TEGULA_CACHE_DIR", (folder_ + "cache").c_str(), 1);
  const json tuning = json_of("tune model -i in.npy --seconds 3");
  EXPECT_THAT(content("err"), HasSubstr("tuning [################################] 100%"));
  EXPECT_EQ(tuning["layers"][0]["name"], "stem");
  for (const json& layer : tuning["layers"]) {
    for (const json& trial : layer["trials"]) EXPECT_EQ(trial["outcome"], "right") << layer;
  }
  EXPECT_LE(tuning["milliseconds"], tuning["default_milliseconds"]);
  output_of("run model --backends opencl -i in.npy -o out.d");
  EXPECT_EQ(content("out.d/output_0.npy"), expected_);

  EXPECT_EQ(tegula("tune model --seconds -1"), 2);
  EXPECT_EQ(tegula("tune model --backends cpu"), 1);
  EXPECT_THAT(content("err"), HasSubstr("no layer runs on opencl"));
  setenv("TEGULA_OPENCL_KERNELS", "fastest", 1);
  EXPECT_EQ(tegula("run model --backends opencl -i in.npy"), 1);
  EXPECT_THAT(content("err"), HasSubstr("TEGULA_OPENCL_KERNELS: 'fastest' is none of floats, "));
}

TEST_F(OpenClCli, AProfileOverThreeBackendsHasTransfersAndDeviceTimes) {
  if (!opencl::chosen_device()) GTEST_SKIP() << "there is no OpenCL device";
  const std::string model =
      "model --backends npu --place stem=opencl --place MEAN=opencl --place SOFTMAX=cpu -i in.npy";
  output_of("run " + model + " -o out.d");
  EXPECT_EQ(content("out.d/output_0.npy"), expected_);
  output_of("verify " + model);

  const json profile =
      json_of("profile " + model + " --html page.html --trace trace.json --csv rows.csv");
  std::vector<std::string> on_device;
  double milliseconds = 0;
  for (const json& row : profile["layers"]) {
    milliseconds += row["milliseconds"].get<double>();
    if (row["backend"] != "opencl") continue;
    on_device.push_back(row["name"]);
    EXPECT_GT(row["milliseconds"], 0);
  }
  EXPECT_THAT(on_device, ::testing::ElementsAre("(to opencl 1)", "stem", "(from opencl 1)",
                                                "(to opencl 2)", "mean", "(from opencl 2)"));
  EXPECT_NEAR(profile["total"]["milliseconds"].get<double>(), milliseconds, 1e-6);
  EXPECT_THAT(content("trace.json"), HasSubstr("(from opencl 2)"));
  EXPECT_EQ(tegula("run model -i in.npy --place stem"), 2);
}

}  // namespace
}  // namespace tegula::testing
