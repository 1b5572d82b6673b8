#include "backends/opencl/program_cache.h"

#include <atomic>
#include <cstdlib>
#include <mutex>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

namespace tegula::opencl {
namespace {

std::atomic<int64_t> built = 0;

// Empty where programs are not to be kept, or cannot be.
std::string cache_folder() {
  const auto variable = [](const char* name) {
    return std::string(std::getenv(name) != nullptr ? std::getenv(name) : "");
  };
  std::string folder = variable("TEGULA_CACHE_DIR");
  if (std::getenv("TEGULA_CACHE_DIR") == nullptr) {
    if (!variable("HOME").empty()) folder = variable("HOME") + "/.cache/tegula";
    if (!variable("XDG_CACHE_HOME").empty()) folder = variable("XDG_CACHE_HOME") + "/tegula";
  }
  return !folder.empty() && make_folder(folder) ? folder : "";
}

const char* options_for(const OpenDevice& device) {
  return device.info->limits.divides_exactly ? "-w -cl-fp32-correctly-rounded-divide-sqrt" : "-w";
}

cl_int link(const OpenDevice& device, cl_program program) {
  return cl().BuildProgram(program, 1, &device.id, options_for(device), nullptr, nullptr);
}

// A file is the driver's binary and then its hash, since drivers do not check what they are given.
Owned<cl_program> from_file(const OpenDevice& device, const std::string& path) {
  const Bytes file = read_file(path).value_or(Bytes());
  if (file.size() <= sizeof(uint64_t)) return nullptr;
  const size_t size = file.size() - sizeof(uint64_t);
  const uint8_t* binary = file.data();
  if (hash_bytes({binary, size}) != load_unaligned<uint64_t>(binary + size)) return nullptr;
  auto program = create("load a program", cl().CreateProgramWithBinary, device.context, 1U,
                        &device.id, &size, &binary, nullptr);
  return program && link(device, program->get()) == CL_SUCCESS ? std::move(*program) : nullptr;
}

// A program that cannot be kept is only built again.
void keep(cl_program program, const std::string& path) {
  std::vector<uint8_t> file(
      value_from<size_t>(cl().GetProgramInfo, program, CL_PROGRAM_BINARY_SIZES));
  uint8_t* binary = file.data();
  if (file.empty() || cl().GetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary,
                                          nullptr) != CL_SUCCESS)
    return;
  append_bytes(file, hash_bytes(file));
  (void)write_file(path, file);
}

}  // namespace

int64_t programs_built() { return built; }

Result<Owned<cl_program>> build(const OpenDevice& device, const std::string& source) {
  static std::mutex one_at_a_time;
  const std::lock_guard lock(one_at_a_time);
  const DeviceInfo& info = *device.info;
  const std::string folder = cache_folder();
  const std::string path = fmt::format(
      "{}/opencl-{:016x}-{:016x}.bin", folder,
      hash_bytes(
          as_bytes(join({info.platform, info.name, info.driver, options_for(device)}, "\n"))),
      hash_bytes(as_bytes(source)));
  if (Owned<cl_program> kept = folder.empty() ? nullptr : from_file(device, path)) return kept;

  const char* text = source.c_str();
  TG_ASSIGN(Owned<cl_program> program, create("take a program", cl().CreateProgramWithSource,
                                              device.context, 1U, &text, nullptr));
  ++built;
  if (const cl_int code = link(device, program.get()); code != CL_SUCCESS) {
    return fail(
        Cause::kDeviceFault,
        "the driver of {} cannot build the kernels (code {}); use another backend. It says: {}",
        info.name, code,
        text_from(cl().GetProgramBuildInfo, program.get(), device.id, CL_PROGRAM_BUILD_LOG));
  }
  if (!folder.empty() && access(folder.c_str(), W_OK) == 0) keep(program.get(), path);
  return program;
}

}  // namespace tegula::opencl
