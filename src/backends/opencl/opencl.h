#pragma once

#include "backends/backend.h"

/// Kernels that are written for each node's shapes, and built by the device's driver at load.
namespace tegula::opencl {

const Backend& run_half();

/// What a device promises. The defaults are those of a desktop GPU.
struct Limits {
  int64_t buffer_bytes = int64_t{1} << 30;
  int64_t group_items = 256;
  int lanes = 4;  ///< Of the vectors that suit it.
  bool rounds_to_nearest = true;
  bool divides_exactly = true;
  bool keeps_subnormals = true;
  bool has_float64 = true;
};

struct DeviceInfo {
  std::string name;
  std::string platform;
  std::string driver;
  bool is_gpu = false;
  int64_t units = 0;
  int64_t memory_bytes = 0;
  Limits limits;
};

/// OpenCL is loaded at the first call of one of these. The error says why there is no device.
Result<std::span<const DeviceInfo>> devices();

/// The one that TEGULA_OPENCL_DEVICE numbers, or else the first GPU, or else the first.
Result<const DeviceInfo*> chosen_device();

/// The error says why the node cannot run on such a device, or on the chosen one.
Status check(const Graph& graph, const Node& node, const Limits& limits);
Status check(const Graph& graph, const Node& node);

/// Builds the nodes' program, or finds it on disk, and uploads their constants.
Result<std::unique_ptr<Executable>> load(const Graph& graph, Interval nodes, Border border);

/// How many programs this process has built from source.
int64_t programs_built();

}  // namespace tegula::opencl
