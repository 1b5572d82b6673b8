#include <filesystem>

#include <nlohmann/json.hpp>

#include "backends/opencl/opencl.h"
#include "base/file.h"
#include "base/text.h"
#include "import/tflite/import.h"
#include "package_file/format.h"
#include "support/tolerance.h"

namespace tegula::testing {
namespace {

class Real : public ::testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    const auto models = shared_path("models");
    if (!models) GTEST_SKIP() << "the real models are not beside this checkout";
    const Bytes manifest = must(read_file(*models + "/manifest.json"));
    for (const nlohmann::json& entry : nlohmann::json::parse(as_text(manifest.span()))) {
      if (entry["name"] == GetParam()) entry_ = entry;
    }
    const std::string folder = fmt::format("{}/{}/", *models, GetParam());
    graph_ = import_file(folder + entry_["file"].get<std::string>());
    for (int i = 0; std::filesystem::exists(fmt::format("{}case{}", folder, i)); ++i) {
      cases_.emplace_back(
          read_arrays(fmt::format("{}case{}/input", folder, i), graph_, graph_.inputs),
          read_arrays(fmt::format("{}case{}/output", folder, i), graph_, graph_.outputs));
    }
    ASSERT_GE(cases_.size(), 2);
  }

  void expect_goldens(const Package& package, int threads = 1) const {
    const Package read_back = must(read_package(Bytes(must(write_package(package)))));
    const bool is_exact = entry_["kind"].get<std::string>().find("int") != std::string::npos;
    for (const auto& [inputs, outputs] : cases_) {
      const Buffers results = run(read_back, inputs, threads);
      if (entry_["kind"] == "mixed") {
        expect_within_steps(inputs, results, outputs);
        continue;
      }
      EXPECT_TRUE(is_exact ? same_bytes(results, outputs) : same_results(graph_, results, outputs));
    }
  }

  // These goldens were computed in float between the quantizers. ONNX Runtime's integer kernels are
  // up to 2 steps of the probabilities from them.
  void expect_within_steps(const Buffers& inputs, const Buffers& results,
                           const Buffers& outputs) const {
    EXPECT_THAT(floats_in(results[0]),
                ::testing::Pointwise(::testing::FloatNear(2.01F / 255), floats_in(outputs[0])));
    EXPECT_TRUE(same_bytes(results, run(compile_for(graph_, {kReference}), inputs)));
  }

  // As the emulator counts them.
  uint64_t macs_on_npu(const char* target) const {
    const Package package = compile_for(graph_, {kNpu, kCpu}, target);
    expect_goldens(package);
    uint64_t macs = 0;
    for (const ProfileRow& row : profile_of(package).rows) {
      macs += row.backend == kNpu ? row.counters[counter::kMacs] : 0;
    }
    return macs;
  }

  nlohmann::json entry_;
  Graph graph_;
  std::vector<std::pair<Buffers, Buffers>> cases_;
};

class Any : public Real {};
class WhollyOnNpu : public Real {};
class MostlyOnNpu : public Real {};

TEST_P(Any, MatchesOnTheReferenceAndTheNpu) {
  expect_goldens(compile_for(graph_, {kReference}));
  expect_goldens(compile_for(graph_, {kNpu, kCpu}));
}

TEST_P(Any, MatchesOnTheCpu) {
  const Package on_cpu = compile_for(graph_, {kCpu});
  for (const int threads : {1, 3}) expect_goldens(on_cpu, threads);
  with_other_kernels([&] { expect_goldens(on_cpu, 2); });
}

// The driver takes minutes to build them all, so `make check-all` asks for this.
TEST_P(Any, MatchesOnOpenClAlone) {
  if (sweep_factor() == 1 || !opencl::chosen_device())
    GTEST_SKIP() << "it needs TEGULA_SWEEP and an OpenCL device";
  expect_goldens(compile_for(graph_, {kOpenCl}));
}

TEST_P(WhollyOnNpu, MatchesOnEveryKindOfArrayWithAllItsMacsThere) {
  for (const char* target : {"npu1", "npu1_1col", "npu2", "xcve2302", "xcve2802",
                             R"({"columns": 3, "memory_tile_bytes": 131072})"}) {
    SCOPED_TRACE(target);
    EXPECT_EQ(macs_on_npu(target), entry_["macs"].get<uint64_t>());
  }
}

TEST_P(MostlyOnNpu, HasNearlyAllItsMacsThere) {
  EXPECT_GE(100 * macs_on_npu("npu1"), 95 * entry_["macs"].get<uint64_t>());
}

constexpr auto kName = [](const auto& each) { return std::string(each.param); };

INSTANTIATE_TEST_SUITE_P(Models, Any,
                         ::testing::Values("blazeface_fp16", "circle_small", "deeplab_v3",
                                           "ds_cnn_int16", "mlperf_ad", "mlperf_ic",
                                           "mlperf_ic_float", "mlperf_kws", "mlperf_sww",
                                           "mlperf_vww", "mnist_lstm", "mobilenet_v1_uint8",
                                           "mobilenet_v2_int8", "mobilenet_v2_torch_int8",
                                           "onnx_kws_qdq", "onnx_mnist", "onnx_silero_vad",
                                           "onnx_yunet", "person_detect", "rnnoise",
                                           "ssd_mobilenet_v3", "yolo_fastest_face"),
                         kName);
INSTANTIATE_TEST_SUITE_P(Models, WhollyOnNpu,
                         ::testing::Values("mlperf_ad", "mlperf_ic", "mlperf_kws", "mlperf_sww",
                                           "mlperf_vww", "person_detect", "mobilenet_v2_int8",
                                           "mobilenet_v2_torch_int8"),
                         kName);
INSTANTIATE_TEST_SUITE_P(Models, MostlyOnNpu,
                         ::testing::Values("deeplab_v3", "ds_cnn_int16", "mobilenet_v1_uint8",
                                           "onnx_kws_qdq", "rnnoise", "ssd_mobilenet_v3",
                                           "yolo_fastest_face"),
                         kName);

TEST(RealModels, OneCompiledForAnEdgeTpuIsRefused) {
  const auto path = shared_path("models/must_refuse/edgetpu.tflite");
  if (!path) GTEST_SKIP() << "the real models are not beside this checkout";
  EXPECT_THAT(
      error_of(tflite::import(must(read_file(*path)))),
      HasSubstr("already compiled for Edge TPU (edgetpu-custom-op); pass the original model"));
}

}  // namespace
}  // namespace tegula::testing
