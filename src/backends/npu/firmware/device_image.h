#pragma once

#include "split/project.h"

namespace tegula::aot {

/// Each area of DRAM starts on a multiple of this, as does each job's part of `config`.
inline constexpr int64_t kAreaAlignment = 64;

/// What lies in the NPU's DRAM. Addresses count from where the model's memory starts.
struct DeviceImage {
  struct JobPlaces {
    uint32_t program_bytes = 0;
    std::vector<Interval> regions;  ///< In the order of TG_NPU_REGION_*.
  };

  std::vector<uint8_t> config_blob;
  std::vector<uint8_t> filter_blob;
  Interval config, filter, input, output;
  Interval inter;  ///< A job's scratch, and those of its tensors that are not the model's own.
  std::vector<JobPlaces> jobs;  ///< In the order in which they run. With none, the rest is empty.

  /// Even an empty area starts inside it.
  int64_t bytes() const { return jobs.empty() ? 0 : round_up(inter.end + 1, kAreaAlignment); }
};

Result<DeviceImage> lay_out(const Graph& graph, std::span<const NpuJob> jobs, ByteSpan filter);

}  // namespace tegula::aot
