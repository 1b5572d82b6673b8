#include "backends/opencl/kernel_cache.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <unistd.h>

#include "backends/opencl/cache_folder.h"
#include "base/file.h"
#include "base/text.h"

// On disk, NAME.bin is a driver's binary, and KERNEL.txt holds the NAME of a binary with that
// kernel.
namespace tegula::opencl {
namespace {

std::atomic<int64_t> built = 0;

std::string prelude_for(const Limits& limits) {
  constexpr std::array kNamed = {"", "", "KHRONOS", "ARM", "QUALCOMM", "NVIDIA", "VNNI"};
  // Only the device's own division and root take vectors.
  std::string text = limits.divides_exactly
                         ? "#define TG_ROOT sqrt\n"
                         : "#define TG_DIVIDE tg_exact_quotient\n#define TG_ROOT tg_exact_root\n";
  if (limits.dot_product)
    text += fmt::format("#define HAS_{}\n", kNamed[static_cast<size_t>(*limits.dot_product)]);
  return text +
#include "opencl_rules.inc"
      ;
}

cl_int link(const OpenDevice& device, cl_program program) {
  const DeviceInfo& info = *device.info;
  std::string options = "-w";
  if (info.limits.divides_exactly) options += " -cl-fp32-correctly-rounded-divide-sqrt";
  if (info.limits.dot_product == Multiplication::kKhronos &&
      info.driver.find("OpenCL 3.") != std::string::npos)
    options += " -cl-std=CL3.0";
  return cl().BuildProgram(program, 1, &device.id, options.c_str(), nullptr, nullptr);
}

// A file is the driver's binary and then its hash, since drivers do not check what they are given.
SharedProgram from_file(const OpenDevice& device, const std::string& path) {
  const Bytes file = read_file(path).value_or(Bytes());
  if (file.size() <= sizeof(uint64_t)) return nullptr;
  const size_t size = file.size() - sizeof(uint64_t);
  const uint8_t* binary = file.data();
  if (hash_bytes({binary, size}) != load_unaligned<uint64_t>(binary + size)) return nullptr;
  auto program = create("load a program", cl().CreateProgramWithBinary, device.context, 1U,
                        &device.id, &size, &binary, nullptr);
  if (!program || link(device, program->get()) != CL_SUCCESS) return nullptr;
  return std::move(*program);
}

bool keep(cl_program program, const std::string& path) {
  std::vector<uint8_t> file(
      value_from<size_t>(cl().GetProgramInfo, program, CL_PROGRAM_BINARY_SIZES));
  uint8_t* binary = file.data();
  if (file.empty() || cl().GetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary,
                                          nullptr) != CL_SUCCESS)
    return false;
  append_bytes(file, hash_bytes(file));
  return write_file(path, file).has_value();
}

Result<SharedProgram> from_source(const OpenDevice& device, const std::string& source) {
  const char* text = source.c_str();
  TG_ASSIGN(Owned<cl_program> program, create("take a program", cl().CreateProgramWithSource,
                                              device.context, 1U, &text, nullptr));
  if (const cl_int code = link(device, program.get()); code != CL_SUCCESS) {
    return fail(
        Cause::kDeviceFault,
        "the driver of {} cannot build the kernels (code {}); use another backend. It says: {}",
        device.info->name, code,
        text_from(cl().GetProgramBuildInfo, program.get(), device.id, CL_PROGRAM_BUILD_LOG));
  }
  return program;
}

class Library {
 public:
  Result<std::vector<SharedProgram>> build(const OpenDevice& device,
                                           std::span<const Kernel> kernels) {
    const std::lock_guard lock(one_at_a_time_);
    std::erase_if(held_, [](const auto& entry) { return entry.second.expired(); });
    const std::string prelude = prelude_for(device.info->limits);
    const std::string folder = cache_folder(*device.info);
    const std::string stem = fmt::format("{}/{:016x}-", folder, hash_bytes(as_bytes(prelude)));
    std::vector<SharedProgram> programs;
    std::vector<std::string> missing;
    std::string source;
    for (const Kernel& kernel : kernels) {
      const std::string name = kernel.name();
      SharedProgram& program = programs.emplace_back(held_[name].lock());
      if (!program && !folder.empty()) held_[name] = program = from_disk(device, stem, name);
      if (program) continue;
      missing.push_back(name);
      source += kernel.source();
    }
    if (missing.empty()) return programs;

    TG_ASSIGN(const SharedProgram made, from_source(device, prelude + source));
    built += std::ssize(missing);
    std::ranges::replace(programs, SharedProgram(), made);
    // A program that cannot be kept is only built again.
    const std::string binary = fmt::format("{:016x}.bin", hash_bytes(as_bytes(source)));
    const bool is_kept = !folder.empty() && make_folder(folder) &&
                         access(folder.c_str(), W_OK) == 0 && keep(made.get(), stem + binary);
    held_[binary] = made;
    for (const std::string& name : missing) {
      held_[name] = made;
      if (is_kept) (void)write_file(stem + name + ".txt", as_bytes(binary));
    }
    return programs;
  }

 private:
  SharedProgram from_disk(const OpenDevice& device, const std::string& stem,
                          const std::string& name) {
    const Result<Bytes> note = read_file(stem + name + ".txt");
    if (!note) return nullptr;
    const std::string binary(as_text(note->span()));
    SharedProgram program = held_[binary].lock();
    if (!program) held_[binary] = program = from_file(device, stem + binary);
    const bool has_kernel =
        program && create("make a kernel", cl().CreateKernel, program.get(), name.c_str());
    return has_kernel ? program : nullptr;
  }

  std::mutex one_at_a_time_;
  // By the names of their kernels, and of their files.
  std::map<std::string, SharedProgram::weak_type> held_;
};

}  // namespace

int64_t kernels_built() { return built; }

Result<std::vector<SharedProgram>> build(const OpenDevice& device,
                                         std::span<const Kernel> kernels) {
  // Never destroyed, since an application's own static objects may still load models.
  static auto* const library = new Library;
  return library->build(device, kernels);
}

}  // namespace tegula::opencl
