// toy.cpp and its entry in the list of backends are all that this program has over `tegula`.
#include <filesystem>
#include <unistd.h>

#include "base/json.h"
#include "support/harness.h"
#include "toolchain/commands.h"
#include "toolchain/settings.h"

namespace tegula::testing {
namespace {

using namespace toolchain;

class NewFamily : public ::testing::Test {
 protected:
  void SetUp() override {
    std::filesystem::create_directories(folder_);
    Options source{source_path("tests/data/onnx/normalized/model.onnx")};
    must(apply_setting(source, "backends", "npu,cpu"));
    must(apply_setting(source, "target", "toy-1"));
    must(compile_model(source, {package_.model}, Format::kText));
  }
  void TearDown() override { std::filesystem::remove_all(folder_); }

  static Json json_of(Result<Answer> answer) { return Json::parse(must(std::move(answer)).text); }

  const std::string folder_ = fmt::format("{}/tegula_toy_{}", ::testing::TempDir(), getpid());
  const Options package_{folder_ + "/model.tgl"};
};

TEST_F(NewFamily, ClaimsCompositesAndMatchesTheReference) {
  const Json shown = json_of(inspect_model(package_, {}, Format::kJson));
  EXPECT_EQ(shown["target"], "toy-1");
  std::vector<std::string> on_npu;
  for (const Json& layer : shown["layers"]) {
    if (layer["backend"] == "npu") on_npu.push_back(layer["op"]);
    if (layer["op"] == "Attention") {
      EXPECT_EQ(layer["reason"], "npu: it only normalises");
    }
  }
  EXPECT_THAT(on_npu, ::testing::Contains("RMSNormalization"));
  EXPECT_THAT(on_npu, ::testing::Contains("LayerNormalization"));
  EXPECT_EQ(must(verify_model(package_, {}, Format::kText)).failure, "");
}

TEST_F(NewFamily, HasItsOwnCountersInProfiles) {
  const Json profile = json_of(profile_model(
      package_, {.html = folder_ + "/page.html", .trace = folder_ + "/trace.json"}, Format::kJson));
  EXPECT_GT(profile["total"]["rows"], 0);
  EXPECT_EQ(profile["total"]["running_cycles"], 10 * profile["total"]["rows"].get<int>());
  EXPECT_TRUE(std::filesystem::exists(folder_ + "/page.html"));
}

TEST_F(NewFamily, StandsBesideTheFirst) {
  const Json targets = json_of(list_targets({}, {}, Format::kJson))["targets"];
  EXPECT_EQ(targets.back()["name"], "toy-1");
  EXPECT_GT(targets.size(), 1);
  Options moved = package_;
  moved.target = "npu1";
  EXPECT_EQ(json_of(inspect_model(moved, {}, Format::kJson))["target"], "npu1");
  moved = package_;
  moved.device = 1;
  EXPECT_THAT(error_of(bench_model(moved, {}, Format::kText)),
              HasSubstr("compiled for toy-1, but device 1 is npu1"));
}

}  // namespace
}  // namespace tegula::testing
