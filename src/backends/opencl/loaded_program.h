#pragma once

#include "backends/opencl/kernel_cache.h"
#include "backends/opencl/program.h"

namespace tegula::opencl {

/// One queue, with the buffers and kernel objects that only it uses. Its commands return at once,
/// and use the host's memory until `wait` returns.
class Lane {
 public:
  // `wait` adds the command's time on the device to `milliseconds`, if that is given.
  Status send(size_t buffer, int64_t bytes, const void* from, double* milliseconds = nullptr);
  Status fetch(size_t buffer, int64_t bytes, void* to, double* milliseconds = nullptr);
  Status launch(size_t index, double* milliseconds = nullptr);
  Status wait();

 private:
  friend class LoadedProgram;

  struct BoundKernel {
    Owned<cl_kernel> kernel;
    size_t items = 0;
    size_t group_items = 0;
  };

  cl_event* event_for(double* milliseconds);

  Owned<cl_command_queue> queue_;
  std::vector<Owned<cl_mem>> own_;  // Buffers, and images of any buffer.
  std::vector<cl_mem> buffers_;
  std::vector<BoundKernel> kernels_;
  std::vector<std::pair<cl_event, double*>> events_;
};

/// A program's kernels and constants on the device. The program must outlive it, and it its lanes.
class LoadedProgram {
 public:
  static Result<std::unique_ptr<LoadedProgram>> load(const OpenDevice& device,
                                                     const Program& program);

  LoadedProgram(const OpenDevice& device, const Program& program)
      : device_(device), program_(program) {}

  Result<std::unique_ptr<Lane>> make_lane() const;

 private:
  Status bind(const Program::Launch& launch, Lane& lane) const;

  const OpenDevice& device_;
  const Program& program_;
  std::vector<SharedProgram> built_;  // By kernel.
  std::vector<std::string> names_;
  std::vector<Owned<cl_mem>> constants_;
};

}  // namespace tegula::opencl
