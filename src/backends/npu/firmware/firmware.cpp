#include "backends/npu/firmware/firmware.h"

#include "backends/npu/card/identity.h"
#include "backends/npu/firmware/device_image.h"
#include "backends/npu/run/npu.h"
#include "base/json.h"
#include "embedded/npu_registers.h"
#include "split/mem_format.h"
#include "split/source_files.h"
#include "target/target_file.h"

namespace tegula::npu {
namespace {

using aot::DeviceImage;

constexpr std::array kFilesForAnNpu = {"embedded/npu_driver.c", "embedded/npu_card.c",
                                       "embedded/npu_mapped.c", "example/npu_emulator.c",
                                       "example/npu_mapped.c",  "example/npu_semihosted.c"};

Json area(Interval range) {
  return {{"address", TG_NPU_FIRST_ADDRESS + range.begin}, {"bytes", range.size()}};
}

Json manifest_of(const DeviceImage& image, const Target& target) {
  Json jobs = Json::array();
  for (const DeviceImage::JobPlaces& job : image.jobs) {
    Json regions = Json::array();
    for (const Interval range : job.regions) regions.push_back(area(range));
    jobs.push_back({{"program_bytes", job.program_bytes}, {"regions", std::move(regions)}});
  }
  return {{"target", target.name},
          {"architecture_hash", fmt::format("{:016x}", architecture_hash(target))},
          {"alignment", aot::kAreaAlignment},
          {"memory_end", TG_NPU_FIRST_ADDRESS + image.bytes()},
          {"config", area(image.config)},
          {"filter", area(image.filter)},
          {"input", area(image.input)},
          {"output", area(image.output)},
          {"inter", area(image.inter)},
          {"jobs", std::move(jobs)}};
}

class CardFirmware final : public aot::NpuFirmware {
 public:
  CardFirmware(const aot::NpuFirmwareRequest& request, Target target, DeviceImage image)
      : request_(request),
        name_(request.name),
        macro_(request.macro),
        target_(std::move(target)),
        image_(std::move(image)) {}

  Source source() const override {
    if (image_.jobs.empty()) return {};
    return {"#include \"embedded/npu_card.h\"\n",
            npu_declarations(),
            ", const tg_npu_card* npu",
            embedded("arch_build") + embedded("config") +
                (image_.filter_blob.empty() ? "" : embedded("filter")),
            job_tables(),
            load_function(),
            "  tg_npu_result result;\n"};
  }

  std::string run_job(size_t index,
                      const std::function<std::string(TensorId)>& address) const override {
    const DeviceImage::JobPlaces& job = image_.jobs[index];
    const Border& border = request_.jobs[index].border;
    size_t next_region = TG_NPU_REGION_FIRST_TENSOR;
    const auto transfer = [&](std::string_view way, TensorId id) {
      return checked(fmt::format("tg_npu_{}(&npu->bus, job_{}[{}], {}, {})", way, index,
                                 next_region++, address(id), request_.graph.tensors[id].bytes()));
    };
    std::string text;
    for (const TensorId id : border.inputs) text += transfer("upload", id);
    text += checked(fmt::format("tg_npu_run(npu, arch_build, job_{}, {}, {})", index,
                                job.regions.size(), job.program_bytes));
    for (const TensorId id : border.outputs) text += transfer("download", id);
    return text;
  }

  void add_files(aot::Files& files) const override {
    aot::add_blob(files, "arch_build", aot::arch_build_of(target_));
    aot::add_blob(files, "config", image_.config_blob);
    aot::add_blob(files, "filter", image_.filter_blob);
    files["target.json"] = to_json(target_, Sources::kOmit);
    if (image_.jobs.empty()) return;
    for (const char* name : kFilesForAnNpu) files[name] = aot::source_file(name);
  }

  std::string manifest() const override { return to_text(manifest_of(image_, target_)); }
  int64_t memory_bytes() const override { return image_.bytes(); }
  int64_t memory_end() const override { return TG_NPU_FIRST_ADDRESS + image_.bytes(); }
  int64_t working_bytes() const override { return image_.inter.size(); }

 private:
  static std::string embedded(std::string_view blob) {
    return fmt::format("static const uint32_t {0}[] = {{\n#include \"{0}.mem\"\n}};\n\n", blob);
  }

  static std::string checked(std::string_view call) {
    return fmt::format("  result = {};\n  if (result != TG_NPU_OK) return result;\n", call);
  }

  std::string npu_declarations() const {
    return fmt::format(
        R"(/* The model's part of the NPU's DRAM. Models that share a card each need a base of their own. */
#ifndef {0}_NPU_BASE
#define {0}_NPU_BASE TG_NPU_FIRST_ADDRESS
#endif
#define {0}_NPU_BYTES {2}U

/* Checks the card's architecture, build version and memory, then uploads config and filter. */
tg_npu_result {1}_load(const tg_npu_card* npu);

)",
        macro_, name_, image_.bytes());
  }

  std::string region(Interval range) const {
    return fmt::format("{{{}_NPU_BASE + {}U, {}U}}", macro_, range.begin, range.size());
  }

  std::string job_tables() const {
    std::string text;
    for (size_t i = 0; i < image_.jobs.size(); ++i) {
      if (i == 0) text += "/* Each job's config, filter, scratch, inputs and outputs in DRAM. */\n";
      text += fmt::format("static const tg_npu_region job_{}[] = {{\n", i);
      for (const Interval range : image_.jobs[i].regions) text += "    " + region(range) + ",\n";
      text += "};\n\n";
    }
    return text;
  }

  std::string load_function() const {
    std::string text = fmt::format("tg_npu_result {}_load(const tg_npu_card* npu) {{\n", name_);
    text += "  tg_npu_result result;\n";
    text +=
        checked(fmt::format("tg_npu_check(npu, arch_build, {0}_NPU_BASE + {0}_NPU_BYTES)", macro_));
    const auto upload = [&](std::string_view blob, Interval area) {
      if (area.empty()) return;
      text += fmt::format("  const tg_npu_region {}_area = {};\n", blob, region(area));
      text += checked(fmt::format("tg_npu_upload(&npu->bus, {0}_area, {0}, sizeof {0})", blob));
    };
    upload("config", image_.config);
    upload("filter", image_.filter);
    return text + "  return TG_NPU_OK;\n}\n\n";
  }

  const aot::NpuFirmwareRequest& request_;
  const std::string& name_;
  const std::string& macro_;
  Target target_;
  DeviceImage image_;
};

}  // namespace

Result<std::unique_ptr<aot::NpuFirmware>> make_firmware(const aot::NpuFirmwareRequest& request) {
  TG_ASSIGN(const NpuTarget target, target_of(request.package));
  TG_ASSIGN(DeviceImage image, aot::lay_out(request.graph, request.jobs,
                                            request.package.shared_blob(target.family).span()));
  return std::make_unique<CardFirmware>(request, array_of(target), std::move(image));
}

}  // namespace tegula::npu
