#include "backends/opencl/driver.h"

#include <cstdlib>
#include <dlfcn.h>

#include "base/fork.h"

namespace tegula::opencl {
namespace {

// Functions that the process already has come first, since debuggers such as Oclgrind preload
// theirs.
Result<void*> find_library() {
  const char* asked = std::getenv("TEGULA_OPENCL_LIBRARY");
  if (asked == nullptr && dlsym(RTLD_DEFAULT, "clGetPlatformIDs") != nullptr) return RTLD_DEFAULT;
  for (const char* name : {"libOpenCL.so.1", "libOpenCL.so"}) {
    if (void* library = dlopen(asked != nullptr ? asked : name, RTLD_NOW)) return library;
  }
  return fail(Cause::kWrongDevice, "OpenCL is not installed, since {} cannot be loaded",
              asked != nullptr ? asked : "libOpenCL.so.1");
}

Result<Driver> find_functions() {
  TG_ASSIGN(void* const library, find_library());
  Driver driver;
  const char* missing = nullptr;
  const auto find = [&]<typename Function>(Function& function, const char* name) {
    function = reinterpret_cast<Function>(dlsym(library, name));
    if (function == nullptr) missing = name;
  };
#define TG_OPENCL_FIND(name) find(driver.name, "cl" #name);
  TG_OPENCL_FUNCTIONS(TG_OPENCL_FIND)
  if (missing != nullptr) return fail(Cause::kWrongDevice, "the OpenCL library has no {}", missing);
  return driver;
}

}  // namespace

const Result<Driver>& load_driver() {
  static const auto* const driver = new Result<Driver>(find_functions());
  return *driver;
}

Status check_not_forked() {
  static std::atomic<uint32_t> first_user = 0;
  uint32_t user = 0;
  if (first_user.compare_exchange_strong(user, process_generation()) ||
      user == process_generation()) {
    return {};
  }
  return fail(Cause::kWrongDevice,
              "OpenCL does not survive a fork, and the parent of this process has used it; load "
              "OpenCL models only after forking, or start the process afresh (Python's 'spawn')");
}

Status outcome(cl_int code, std::string_view action) {
  if (code == CL_SUCCESS) return {};
  if (code == CL_MEM_OBJECT_ALLOCATION_FAILURE || code == CL_OUT_OF_RESOURCES ||
      code == CL_OUT_OF_HOST_MEMORY) {
    return fail(Cause::kOutOfMemory, "OpenCL cannot {}: it is out of memory or resources (code {})",
                action, code);
  }
  return fail(Cause::kDeviceFault, "OpenCL cannot {} (code {})", action, code);
}

}  // namespace tegula::opencl
