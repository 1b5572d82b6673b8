#include "backends/opencl/device.h"

#include <algorithm>
#include <cstdlib>

#include "base/text.h"

namespace tegula::opencl {
namespace {

struct Found {
  std::vector<DeviceInfo> infos;
  std::vector<cl_device_id> ids;
  std::string absence;  // Why the last one that was passed over is of no use.
};

template <typename Id, typename List, typename... Arguments>
std::vector<Id> list_from(List list, Arguments... arguments) {
  cl_uint count = 0;
  if (list(arguments..., 0, nullptr, &count) != CL_SUCCESS) return {};
  std::vector<Id> ids(count);
  if (count > 0 && list(arguments..., count, ids.data(), nullptr) != CL_SUCCESS) return {};
  return ids;
}

Result<DeviceInfo> describe(cl_platform_id platform, cl_device_id id) {
  const auto text = [&](cl_device_info key) { return text_from(cl().GetDeviceInfo, id, key); };
  const auto word = [&](cl_device_info key) {
    return value_from<cl_uint>(cl().GetDeviceInfo, id, key);
  };
  const auto wide = [&](cl_device_info key) {
    return value_from<cl_ulong>(cl().GetDeviceInfo, id, key);
  };
  const std::string name = printable(text(CL_DEVICE_NAME));
  const std::string version = text(CL_DEVICE_VERSION);
  if (version < "OpenCL 1.2") return fail("{} has {}, not 1.2", name, printable(version));
  if (word(CL_DEVICE_AVAILABLE) == 0 || word(CL_DEVICE_COMPILER_AVAILABLE) == 0)
    return fail("{} is not available, or has no compiler", name);
  if (word(CL_DEVICE_ENDIAN_LITTLE) == 0) return fail("{} is big-endian", name);
  if (text(CL_DEVICE_PROFILE) != "FULL_PROFILE" &&
      text(CL_DEVICE_EXTENSIONS).find("cles_khr_int64") == std::string::npos) {
    return fail("{} has no 64-bit integers", name);
  }
  std::vector<size_t> item_sizes(std::max(word(CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS), 1U), 1);
  cl().GetDeviceInfo(id, CL_DEVICE_MAX_WORK_ITEM_SIZES, item_sizes.size() * sizeof(size_t),
                     item_sizes.data(), nullptr);
  const cl_ulong floats = wide(CL_DEVICE_SINGLE_FP_CONFIG);
  const bool is_gpu = (wide(CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU) != 0;
  return DeviceInfo{
      .name = name,
      .platform = printable(text_from(cl().GetPlatformInfo, platform, CL_PLATFORM_NAME)),
      .driver = printable(fmt::format("{}, {}", text(CL_DRIVER_VERSION), version)),
      .is_gpu = is_gpu,
      .units = word(CL_DEVICE_MAX_COMPUTE_UNITS),
      .memory_bytes = static_cast<int64_t>(wide(CL_DEVICE_GLOBAL_MEM_SIZE)),
      .limits = {
          .buffer_bytes = static_cast<int64_t>(wide(CL_DEVICE_MAX_MEM_ALLOC_SIZE)),
          .group_items = static_cast<int64_t>(
              std::min(item_sizes[0],
                       value_from<size_t>(cl().GetDeviceInfo, id, CL_DEVICE_MAX_WORK_GROUP_SIZE))),
          .lanes = is_gpu                                           ? 4
                   : word(CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT) >= 8 ? 16
                                                                    : 8,
          .rounds_to_nearest = (floats & CL_FP_ROUND_TO_NEAREST) != 0,
          .divides_exactly = (floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0,
          .keeps_subnormals = (floats & CL_FP_DENORM) != 0,
          .has_float64 = text(CL_DEVICE_EXTENSIONS).find("cl_khr_fp64") != std::string::npos}};
}

Found find_devices() {
  if (!load_driver()) return {.absence = load_driver().error().message};
  Found found{.absence = "OpenCL has no device; install your GPU's driver, or pocl-opencl-icd"};
  for (cl_platform_id platform : list_from<cl_platform_id>(cl().GetPlatformIDs)) {
    for (cl_device_id id :
         list_from<cl_device_id>(cl().GetDeviceIDs, platform, CL_DEVICE_TYPE_ALL)) {
      if (Result<DeviceInfo> info = describe(platform, id)) {
        found.infos.push_back(std::move(*info));
        found.ids.push_back(id);
      } else {
        found.absence = "the OpenCL device " + info.error().message;
      }
    }
  }
  return found;
}

// Never destroyed, since an application's own static objects may still hold models.
const Found& found() {
  static const auto* const devices = new Found(find_devices());
  return *devices;
}

Result<const DeviceInfo*> choose() {
  TG_ASSIGN(const std::span<const DeviceInfo> all, devices());
  if (const char* asked = std::getenv("TEGULA_OPENCL_DEVICE")) {
    for (size_t i = 0; i < all.size(); ++i) {
      if (std::to_string(i) == asked) return &all[i];
    }
    return fail(Cause::kWrongDevice,
                "TEGULA_OPENCL_DEVICE is '{}', but the OpenCL devices are 0 to {}",
                printable(asked), all.size() - 1);
  }
  return &*std::ranges::max_element(all, {}, &DeviceInfo::is_gpu);
}

Result<OpenDevice> open() {
  TG_ASSIGN(const DeviceInfo* info, chosen_device());
  OpenDevice device{info, found().ids[info - found().infos.data()]};
  cl_int code = CL_SUCCESS;
  device.context = cl().CreateContext(nullptr, 1, &device.id, nullptr, nullptr, &code);
  TG_TRY(outcome(code, "open the device"));
  return device;
}

}  // namespace

Result<std::span<const DeviceInfo>> devices() {
  TG_TRY(check_not_forked());
  if (found().infos.empty()) return fail(Cause::kWrongDevice, "{}", found().absence);
  return found().infos;
}

Result<const DeviceInfo*> chosen_device() {
  TG_TRY(check_not_forked());
  static const auto* const chosen = new Result<const DeviceInfo*>(choose());
  return *chosen;
}

const Result<OpenDevice>& open_device() {
  static const auto* const device = new Result<OpenDevice>(open());
  return *device;
}

Result<Owned<cl_mem>> OpenDevice::buffer(int64_t bytes, const void* content) const {
  const cl_mem_flags flags =
      content != nullptr ? CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR : CL_MEM_READ_WRITE;
  return create("allocate a buffer", cl().CreateBuffer, context, flags, static_cast<size_t>(bytes),
                const_cast<void*>(content));
}

}  // namespace tegula::opencl
