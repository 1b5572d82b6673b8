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

Design design_of(std::string_view name, cl_uint vendor) {
  constexpr cl_uint kIntel = 0x8086;
  constexpr cl_uint kNvidia = 0x10DE;
  if (name.find("Mali") != std::string_view::npos || name.starts_with("Immortalis"))
    return Design::kMali;
  if (name.find("Adreno") != std::string_view::npos) return Design::kAdreno;
  return vendor == kIntel    ? Design::kIntel
         : vendor == kNvidia ? Design::kNvidia
                             : Design::kOtherGpu;
}

bool host_has_vnni() {
#ifdef __x86_64__
  return __builtin_cpu_supports("avx512vnni") && __builtin_cpu_supports("avx512vl");
#else
  return false;
#endif
}

std::optional<Multiplication> dot_product_among(std::string_view extensions) {
  using enum Multiplication;
  // NVIDIA has no extension for it, but its compiler takes assembly.
  constexpr std::pair<std::string_view, Multiplication> kExtensions[] = {
      {"cl_nv_compiler_options", kNvidia},
      {"cl_arm_integer_dot_product_accumulate_int8", kArm},
      {"cl_qcom_dot_product8", kQualcomm},
      {"cl_khr_integer_dot_product", kKhronos}};
  for (const auto& [name, multiplication] : kExtensions) {
    if (extensions.find(name) != std::string_view::npos) return multiplication;
  }
  return std::nullopt;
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
  const bool has_vnni = wide(CL_DEVICE_TYPE) == CL_DEVICE_TYPE_CPU &&
                        word(CL_DEVICE_NATIVE_VECTOR_WIDTH_INT) == 16 && host_has_vnni();
  return DeviceInfo{
      .name = name,
      .platform = printable(text_from(cl().GetPlatformInfo, platform, CL_PLATFORM_NAME)),
      .driver = printable(fmt::format("{}, {}", text(CL_DRIVER_VERSION), version)),
      .is_gpu = is_gpu,

      .memory_bytes = static_cast<int64_t>(wide(CL_DEVICE_GLOBAL_MEM_SIZE)),
      .limits = {
          .buffer_bytes = static_cast<int64_t>(wide(CL_DEVICE_MAX_MEM_ALLOC_SIZE)),
          .group_items = static_cast<int64_t>(
              std::min(item_sizes[0],
                       value_from<size_t>(cl().GetDeviceInfo, id, CL_DEVICE_MAX_WORK_GROUP_SIZE))),
          .local_bytes = static_cast<int64_t>(wide(CL_DEVICE_LOCAL_MEM_SIZE)),
          .image_texels = word(CL_DEVICE_IMAGE_SUPPORT) == 0
                              ? 0
                              : static_cast<int64_t>(value_from<size_t>(
                                    cl().GetDeviceInfo, id, CL_DEVICE_IMAGE_MAX_BUFFER_SIZE)),
          .units = word(CL_DEVICE_MAX_COMPUTE_UNITS),
          .design = is_gpu ? design_of(name, word(CL_DEVICE_VENDOR_ID)) : Design::kProcessor,
          .dot_product =
              has_vnni ? Multiplication::kVnni : dot_product_among(text(CL_DEVICE_EXTENSIONS)),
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

Result<Owned<cl_mem>> OpenDevice::image(cl_mem of, int64_t bytes, int texel_bytes) const {
  cl_image_format format{CL_RGBA, CL_UNSIGNED_INT32};
  if (texel_bytes == 4) format.image_channel_data_type = CL_SIGNED_INT8;
  cl_image_desc layout{};
  layout.image_type = CL_MEM_OBJECT_IMAGE1D_BUFFER;
  layout.image_width = bytes / texel_bytes;
  layout.buffer = of;
  return create("make an image", cl().CreateImage, context, cl_mem_flags{CL_MEM_READ_ONLY}, &format,
                &layout, nullptr);
}

}  // namespace tegula::opencl
