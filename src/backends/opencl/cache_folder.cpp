#include "backends/opencl/cache_folder.h"

#include <cstdlib>

#include "base/text.h"
#include "base/version.h"

namespace tegula::opencl {

std::string cache_folder(const DeviceInfo& device) {
  const auto variable = [](const char* name) {
    return std::string(std::getenv(name) != nullptr ? std::getenv(name) : "");
  };
  std::string folder = variable("TEGULA_CACHE_DIR");
  if (std::getenv("TEGULA_CACHE_DIR") == nullptr) {
    if (!variable("HOME").empty()) folder = variable("HOME") + "/.cache/tegula";
    if (!variable("XDG_CACHE_HOME").empty()) folder = variable("XDG_CACHE_HOME") + "/tegula";
  }
  if (folder.empty()) return "";
  const std::string identity =
      join({device.platform, device.name, device.driver, std::string(build_version())}, "\n");
  return fmt::format("{}/opencl-{:016x}", folder, hash_bytes(as_bytes(identity)));
}

}  // namespace tegula::opencl
