#include "backends/ethos/firmware/firmware.h"

#include <algorithm>

#include "backends/ethos/program.h"
#include "backends/ethos/target.h"
#include "base/json.h"
#include "base/text.h"
#include "base/version.h"
#include "split/mem_format.h"
#include "split/source_files.h"

namespace tegula::ethos {
namespace {

// Arm's driver wants it of each region, and of the commands.
constexpr int64_t kBlobAlignment = 16;

constexpr std::string_view kDeclarations =
    R"(/* The NPU works in this many bytes of its own, beside the arena. Define {0}_NPU_SECTION and
 * {0}_NPU_CONSTANTS_SECTION to put those, and its streams and weights, where it can reach them. */
#define {0}_NPU_BYTES {1}U
#define {0}_ETHOS "{2}, {3}"

)";

constexpr std::string_view kPlacement = R"(#ifdef {0}
__attribute__((section({0})))
#endif
__attribute__((aligned({1}))) )";

class DriverFirmware final : public aot::NpuFirmware {
 public:
  explicit DriverFirmware(const aot::NpuFirmwareRequest& request)
      : request_(request), chip_(*target_in(request.package.target).chip) {}

  void add_job(PlacedJob placed) {
    memory_bytes_ = std::max(memory_bytes_, placed.job.memory_bytes());
    const int64_t payload = aot::append_aligned(config_, placed.payload.span(), kBlobAlignment);
    // The programs of a file from Vela share their constants.
    const auto [constants, is_new] = offsets_.try_emplace(hash_bytes(placed.constants.span()));
    if (is_new)
      constants->second = aot::append_aligned(filter_, placed.constants.span(), kBlobAlignment);
    calls_.push_back({std::move(placed), payload, constants->second});
  }

  Source source() const override {
    if (calls_.empty()) return {};
    const auto placement = [&](std::string_view macro) {
      return fmt::format(kPlacement, fmt::format("{}_{}", request_.macro, macro), kBlobAlignment);
    };
    const auto embedded = [&](std::string_view blob) {
      return fmt::format("{0}static const uint32_t {1}[] = {{\n#include \"{1}.mem\"\n}};\n\n",
                         placement("NPU_CONSTANTS_SECTION"), blob);
    };
    return {.includes = "#include \"embedded/ethos.h\"\n",
            .declarations = fmt::format(kDeclarations, request_.macro, memory_bytes_, chip_.name,
                                        build_version()),
            .parameters = ", struct ethosu_driver* npu",
            .blobs = embedded("config") + (filter_.empty() ? "" : embedded("filter")) +
                     fmt::format("{}static uint8_t npu_memory[{}_NPU_BYTES];\n\n",
                                 placement("NPU_SECTION"), request_.macro)};
  }

  std::string run_job(size_t index,
                      const std::function<std::string(TensorId)>& address) const override {
    std::string text;
    const Call& call = calls_[index];
    const plain::EthosJob& job = call.placed.job;
    const size_t inputs = job.places().size() - job.layout().shapes.size();
    for (size_t i = 0; i < job.places().size(); ++i) {
      const std::string own = fmt::format("npu_memory + {}", job.places()[i].begin);
      const std::string other = address(call.placed.tensors[i]);
      if (i == inputs) text += invocation(call);
      text += fmt::format("  tg_ethos_copy({}, {}, {}, {:#x});\n", i < inputs ? own : other,
                          i < inputs ? other : own, job.places()[i].size(),
                          job.layout().places[i].is_unsigned ? 0x80 : 0);
    }
    return text;
  }

  void add_files(aot::Files& files) const override {
    aot::add_blob(files, "config", config_);
    aot::add_blob(files, "filter", filter_);
    if (!calls_.empty())
      files["example/ethos_emulated.c"] = aot::source_file("example/ethos_emulated.c");
  }

  std::string manifest() const override {
    return to_text(Json{{"target", chip_.name}, {"memory_end", memory_bytes_}});
  }

  std::string_view target_option() const override { return chip_.name; }
  bool shares_ram() const override { return true; }
  int64_t memory_bytes() const override { return memory_bytes_; }
  int64_t memory_end() const override { return memory_bytes_; }
  int64_t working_bytes() const override { return memory_bytes_; }

 private:
  struct Call {
    PlacedJob placed;
    int64_t payload = 0, constants = 0;  // Offsets in the config and the filter.
  };

  std::string invocation(const Call& call) const {
    std::vector<std::string> bases = {
        fmt::format("(uintptr_t){} + {}", filter_.empty() ? "config" : "filter", call.constants)};
    std::vector<std::string> sizes = {std::to_string(call.placed.constants.size())};
    for (const Interval region : call.placed.job.written_regions()) {
      bases.push_back(fmt::format("(uintptr_t)npu_memory + {}", region.begin));
      sizes.push_back(std::to_string(region.size()));
    }
    return fmt::format(
        "  {{\n    uint64_t bases[] = {{{}}};\n    static const size_t sizes[] = {{{}}};\n"
        "    if (tg_ethos_invoke(npu, config + {}, {}, bases, sizes, {}, 0)) return "
        "TG_ETHOS_FAILED;\n  }}\n",
        join(bases, ", "), join(sizes, ", "), call.payload / 4, call.placed.payload.size(),
        sizes.size());
  }

  const aot::NpuFirmwareRequest& request_;
  const Chip& chip_;
  std::vector<Call> calls_;
  std::vector<uint8_t> config_, filter_;
  std::map<uint64_t, int64_t> offsets_;  // In the filter, by the hash of the constants.
  int64_t memory_bytes_ = 0;
};

}  // namespace

Result<std::unique_ptr<aot::NpuFirmware>> make_firmware(const aot::NpuFirmwareRequest& request) {
  auto firmware = std::make_unique<DriverFirmware>(request);
  for (const PartitionView& view : views_of(request.group)) {
    if (view.partition.backend != &run_half()) continue;
    TG_ASSIGN(std::vector<PlacedJob> jobs, jobs_of(view));
    if (jobs.size() > 1)
      return fail("a split takes no file with one ethos-u operator straight after another");
    firmware->add_job(std::move(jobs[0]));
  }
  return firmware;
}

}  // namespace tegula::ethos
