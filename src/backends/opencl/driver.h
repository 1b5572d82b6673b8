#pragma once

#include <memory>

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include "base/result.h"

// OpenCL's functions, found at run time so that tegula starts without them.
namespace tegula::opencl {

// clang-format off
#define TG_OPENCL_FUNCTIONS(F) \
  F(BuildProgram) F(CreateBuffer) F(CreateCommandQueue) F(CreateContext) F(CreateImage) \
  F(CreateKernel) F(CreateProgramWithBinary) F(CreateProgramWithSource) F(EnqueueNDRangeKernel) \
  F(EnqueueReadBuffer) F(EnqueueWriteBuffer) F(Finish) F(GetDeviceIDs) F(GetDeviceInfo) \
  F(GetEventProfilingInfo) F(GetKernelWorkGroupInfo) F(GetPlatformIDs) F(GetPlatformInfo) \
  F(GetProgramBuildInfo) F(GetProgramInfo) F(ReleaseCommandQueue) F(ReleaseEvent) \
  F(ReleaseKernel) F(ReleaseMemObject) F(ReleaseProgram) F(SetKernelArg)
// clang-format on

struct Driver {
#define TG_OPENCL_MEMBER(name) \
  decltype(&cl##name) name = nullptr;  // NOLINT(bugprone-macro-parentheses)
  TG_OPENCL_FUNCTIONS(TG_OPENCL_MEMBER)
#undef TG_OPENCL_MEMBER
};

const Result<Driver>& load_driver();

/// Fails in a forked child whose parent has used OpenCL. A driver's threads and locks do not
/// survive a fork, so any call might hang. The first call counts as a use.
Status check_not_forked();

/// For use once a device has been found.
inline const Driver& cl() { return *load_driver(); }

/// `action` completes "OpenCL cannot ...".
Status outcome(cl_int code, std::string_view action);

struct Release {
  void operator()(cl_command_queue queue) const { release(cl().ReleaseCommandQueue, queue); }
  void operator()(cl_event event) const { release(cl().ReleaseEvent, event); }
  void operator()(cl_kernel kernel) const { release(cl().ReleaseKernel, kernel); }
  void operator()(cl_mem buffer) const { release(cl().ReleaseMemObject, buffer); }
  void operator()(cl_program program) const { release(cl().ReleaseProgram, program); }

 private:
  template <typename Function, typename Handle>
  static void release(Function function, Handle handle) {
    if (check_not_forked()) function(handle);
  }
};
template <typename Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release>;

/// Calls one of the functions whose last argument gets an error code.
template <typename Create, typename... Arguments>
auto create(std::string_view action, Create function, Arguments... arguments)
    -> Result<Owned<decltype(function(arguments..., nullptr))>> {
  cl_int code = CL_SUCCESS;
  Owned<decltype(function(arguments..., nullptr))> made(function(arguments..., &code));
  TG_TRY(outcome(code, action));
  return made;
}

/// Calls one of the functions that give a property of any length.
template <typename Query, typename... Arguments>
std::string text_from(Query query, Arguments... arguments) {
  size_t size = 0;
  if (query(arguments..., 0, nullptr, &size) != CL_SUCCESS) return "";
  std::string text(size, '\0');
  query(arguments..., size, text.data(), nullptr);
  return text.c_str();  // NOLINT(readability-redundant-string-cstr): up to its null.
}

template <typename T, typename Query, typename... Arguments>
T value_from(Query query, Arguments... arguments) {
  T value{};
  query(arguments..., sizeof value, &value, nullptr);  // NOLINT(bugprone-sizeof-expression)
  return value;
}

}  // namespace tegula::opencl
