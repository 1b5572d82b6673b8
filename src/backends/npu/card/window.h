#pragma once

#include <atomic>

#include "backends/npu/card/emulated_card.h"

namespace tegula::aot {

/// An emulated card behind a file, which another process maps as it would a PCIe BAR. The file
/// appears when the card is ready, and goes with it.
class Window {
 public:
  /// Refuses a path that exists.
  static Result<std::unique_ptr<Window>> create(const std::string& path, const Target& target,
                                                uint32_t memory_end);

  Window(const Target& target, uint32_t memory_end);
  ~Window();

  /// Takes any command and moves any job on. Gives whether there was anything to do.
  bool serve();

 private:
  std::atomic_ref<uint32_t> shared(uint32_t offset) const;
  void publish(uint32_t offset, uint32_t bytes);
  void start_job();
  void end_job(uint32_t status);

  EmulatedCard card_;
  tg_npu_bus bus_;
  size_t bytes_;
  std::string path_;
  uint8_t* mapped_ = nullptr;
  std::vector<tg_npu_region> regions_;  // Those of the job that lie in the window.
  bool is_running_ = false;
};

}  // namespace tegula::aot
