#pragma once

#include <filesystem>
#include <sys/wait.h>

#include <nlohmann/json.hpp>

#include "base/file.h"
#include "base/text.h"
#include "io/npy.h"
#include "support/harness.h"

namespace tegula::testing {

using nlohmann::json;

class Cli : public ::testing::Test {
 protected:
  void SetUp() override {
    folder_ = fmt::format("{}tegula é {}/", ::testing::TempDir(), getpid());
    must(make_folder(folder_));
    std::filesystem::copy(source_path("demo/fashion_int8.tflite"), folder_ + "model");
    std::filesystem::copy(source_path("demo/labels.txt"), folder_ + "labels.txt");
    const Bytes golden = must(read_file(source_path("tests/data/operators/demo.bin")));
    must(write_file(folder_ + "in.npy",
                    to_npy(DType::kInt8, {1, 28, 28, 1}, golden.span().first(golden.size() - 10))));
    const Buffer expected = to_npy(DType::kInt8, {1, 10}, golden.span().last(10));
    expected_.assign(expected.begin(), expected.end());
  }

  void TearDown() override { std::filesystem::remove_all(folder_); }

  std::string content(const std::string& name) const {
    return std::string(as_text(must(read_file(folder_ + name)).span()));
  }

  int tegula(std::string_view arguments) const {
    const int status = std::system(
        fmt::format("cd '{}' && '{}' {} >out 2>err", folder_, TEGULA_PROGRAM, arguments).c_str());
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  }

  std::string output_of(std::string_view arguments) const {
    EXPECT_EQ(tegula(arguments), 0) << content("err");
    return content("out");
  }

  json json_of(const std::string& arguments) const {
    return json::parse(output_of(arguments + " --json"));
  }

  static void expect_keys(const json& object, std::initializer_list<const char*> keys) {
    for (const char* key : keys) EXPECT_TRUE(object.contains(key)) << key;
  }

  std::string folder_;
  std::string expected_;
};

}  // namespace tegula::testing
