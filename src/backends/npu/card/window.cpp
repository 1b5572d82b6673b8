#include "backends/npu/card/window.h"

#include <cerrno>
#include <fcntl.h>
#include <filesystem>
#include <sys/mman.h>
#include <system_error>
#include <unistd.h>

namespace tegula::aot {

Window::Window(const Target& target, uint32_t memory_end)
    : card_(target, memory_end),
      bus_(card_.bus()),
      bytes_(size_t{memory_end} + TG_NPU_WINDOW_MEMORY) {}

Window::~Window() {
  if (!path_.empty()) unlink(path_.c_str());
  if (mapped_ != nullptr) munmap(mapped_, bytes_);
}

Result<std::unique_ptr<Window>> Window::create(const std::string& path, const Target& target,
                                               uint32_t memory_end) {
  auto window = std::make_unique<Window>(target, memory_end);
  const std::string draft =
      std::filesystem::path(path).replace_filename(fmt::format(".tegula-{}.part", getpid()));
  const int file = open(draft.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  if (file >= 0 && ftruncate(file, static_cast<off_t>(window->bytes_)) == 0) {
    void* start = mmap(nullptr, window->bytes_, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (start != MAP_FAILED) {  // NOLINT(performance-no-int-to-ptr)
      window->mapped_ = static_cast<uint8_t*>(start);
      window->publish(0, TG_NPU_REG_MEMORY_END + sizeof(uint32_t));
      if (link(draft.c_str(), path.c_str()) == 0) window->path_ = path;
    }
  }
  const std::string cause = std::generic_category().message(errno);
  if (file >= 0) {
    close(file);
    unlink(draft.c_str());
  }
  if (window->path_.empty()) return fail("cannot create {}: {}", path, cause);
  return window;
}

std::atomic_ref<uint32_t> Window::shared(uint32_t offset) const {
  return std::atomic_ref(*reinterpret_cast<uint32_t*>(mapped_ + offset));
}

void Window::publish(uint32_t offset, uint32_t bytes) {
  for (uint32_t at = offset; at < offset + bytes; at += sizeof(uint32_t)) {
    shared(at) = bus_.read_register(bus_.device, at);
  }
}

// A region outside the window is left to the device, which faults on it.
void Window::start_job() {
  const auto forward = [&](uint32_t offset) {
    const uint32_t value = shared(offset);
    bus_.write_register(bus_.device, offset, value);
    return value;
  };
  const auto share = [&](uint32_t offset) {
    const tg_npu_region region{forward(offset), forward(offset + 4)};
    if (size_t{region.address} + region.bytes > bytes_ - TG_NPU_WINDOW_MEMORY) return;
    const uint8_t* content = mapped_ + TG_NPU_WINDOW_MEMORY + region.address;
    if (tg_npu_upload(&bus_, region, content, region.bytes) == TG_NPU_OK)
      regions_.push_back(region);
  };
  regions_.clear();
  const uint32_t count = std::min<uint32_t>(forward(TG_NPU_REG_REGION_COUNT), TG_NPU_MAX_REGIONS);
  for (uint32_t i = 0; i < count; ++i) share(TG_NPU_REG_REGIONS + 8 * i);
  share(TG_NPU_REG_PROFILE_ADDRESS);
  forward(TG_NPU_REG_PROGRAM_BYTES);
  shared(TG_NPU_REG_STATUS) = 0;
  shared(TG_NPU_REG_START) = 0;
  bus_.write_register(bus_.device, TG_NPU_REG_START, 1);
  is_running_ = true;
}

void Window::end_job(uint32_t status) {
  for (const tg_npu_region region : regions_) {
    tg_npu_download(&bus_, region, mapped_ + TG_NPU_WINDOW_MEMORY + region.address, region.bytes);
  }
  publish(TG_NPU_REG_FAULT_TEXT, TG_NPU_FAULT_TEXT_BYTES);
  shared(TG_NPU_REG_STATUS) = status;
  is_running_ = false;
}

bool Window::serve() {
  if (shared(TG_NPU_REG_STOP).exchange(0) != 0) {
    tg_npu_stop(&bus_);
    is_running_ = false;
  }
  if (shared(TG_NPU_REG_START) != 0) start_job();
  if (!is_running_) return false;
  if (const uint32_t status = bus_.read_register(bus_.device, TG_NPU_REG_STATUS)) end_job(status);
  return true;
}

}  // namespace tegula::aot
