#pragma once

#include "backends/backend.h"

/// Kernels that take their sizes as arguments, and are built by the device's driver at load.
namespace tegula::opencl {

const Backend& run_half();

/// Each has its own default kernels.
enum class Design : uint8_t { kProcessor, kMali, kAdreno, kIntel, kNvidia, kOtherGpu };

/// How a kernel multiplies int8. The last four are instructions for four products at once.
enum class Multiplication : uint8_t {
  kFloats,  ///< As floats, in runs whose sums stay below 2^24 and so are exact.
  kPairs,   ///< As pairs of int16, which processors multiply and add in one instruction.
  kKhronos,
  kArm,
  kQualcomm,
  kNvidia,
  kVnni,  ///< On a processor with AVX-512 VNNI.
};

/// What a device promises. The defaults are those of a desktop GPU.
struct Limits {
  int64_t buffer_bytes = int64_t{1} << 30;
  int64_t group_items = 256;
  int64_t local_bytes = 32 << 10;
  int64_t image_texels = 0;  ///< Of an image that views a buffer; 0 if it has no images.
  int64_t units = 16;
  Design design = Design::kOtherGpu;
  std::optional<Multiplication> dot_product;  ///< The one that its driver names.
  bool rounds_to_nearest = true;
  bool divides_exactly = true;
  bool keeps_subnormals = true;
  bool has_float64 = true;

  bool is_processor() const { return design == Design::kProcessor; }
  /// Of the vectors that suit it.
  int lanes() const { return is_processor() ? 8 : 4; }
};

struct DeviceInfo {
  std::string name;
  std::string platform;
  std::string driver;
  bool is_gpu = false;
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

struct LoadedNodes {
  std::unique_ptr<Executable> executable;  ///< Null if the load only measures.
  int64_t constant_bytes = 0;
  int64_t context_bytes = 0;
};

/// Builds the partition's kernels, or finds them in the cache, and uploads its constants.
Result<LoadedNodes> load(const PartitionView& view, bool only_measures);

/// How many kernels this process has built from source.
int64_t kernels_built();

}  // namespace tegula::opencl
