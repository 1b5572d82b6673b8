#include <filesystem>
#include <unistd.h>

#include "api/fixture.h"

namespace tegula::testing {
namespace {

class Tools : public ::testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove_all(path_); }

  const std::string path_ = ::testing::TempDir() + "tegula_tools_" + std::to_string(getpid());
  const tg_source source_{
      .size = sizeof(tg_source), .path = demo().path.c_str(), .backends = "npu,cpu"};
};

TEST_F(Tools, CompileWritesAPackageThatGivesTheGolden) {
  EXPECT_THAT(Report::compile(source_, path_).json(), HasSubstr(R"("backend": "npu")"));
  const Model model(tg_source{.size = sizeof(tg_source), .path = path_.c_str()});
  Context context(model);
  context.write(0, demo().input);
  context.run();
  EXPECT_EQ(read(context, 0, demo().output.size()), demo().output);
}

TEST_F(Tools, VerifyAndSplitReportAsTheCommandsDo) {
  EXPECT_THAT(Report::verify(source_).json(), HasSubstr(R"("matches": true)"));
  tg_source source = source_;
  source.backends = "mcu";
  const char* const setting = "name=fashion";
  EXPECT_THAT(Report::split(source, path_, {.settings = &setting, .setting_count = 1}).json(),
              HasSubstr("arena_bytes"));
  EXPECT_TRUE(std::filesystem::exists(path_ + "/fashion.c"));
}

TEST_F(Tools, AMessageSpellsAnOptionAsItsCallerDoes) {
  const char* const setting = "max-error=5";
  const tg_tool_options options{sizeof options, &setting, 1};
  EXPECT_THAT(tg_compile(&source_, &options, path_.c_str(), nullptr),
              FailsWith(TG_BAD_ARGUMENT, "'max-error' needs 'quantize'"));
  EXPECT_STREQ(tg_last_error_in(TG_AS_KEYWORDS), "`max_error` needs `quantize`");
  EXPECT_FALSE(std::filesystem::exists(path_));
}

}  // namespace
}  // namespace tegula::testing
